"""A student's own venv on Linux, with a tiny TensorFlow that needs NumPy 1 and loads tiny CUDA libraries by name."""

import subprocess
import sys
import venv
from pathlib import Path

import msgspec

from tests.support.miniature import Miniature, make_wheel
from tests.support.snapshots import tree
from wizard.catalog.load import load_catalog
from wizard.events import CancelToken
from wizard.install.layout import Environment, Layout
from wizard.install.wheel_placement import wheel_contents, write_wheel

CUDA = load_catalog().loaded_by_tensorflow["linux"]["12.0"]
CUDNN = "libcudnn.so.9"
LIST_GPUS = "import tensorflow as tf; print(len(tf.config.experimental.list_physical_devices('GPU')))"

TENSORFLOW = f"""
import ctypes, os, types, numpy
if numpy.VERSION.startswith("2"):
    raise AttributeError("_ARRAY_API not found")
__version__ = "2.22.0"
def _list(kind):
    try:
        [ctypes.CDLL(name) for name in {(*CUDA, CUDNN)}]
    except OSError:
        return []
    return [] if os.environ.get("CUDA_VISIBLE_DEVICES") == "-1" else ["GPU"]
config = types.SimpleNamespace(experimental=types.SimpleNamespace(list_physical_devices=_list))
"""
BUILD_INFO = "tensorflow/python/platform/build_info.py"


def library(folder, name, cudnn=91002, built_for=12090):
    folder.mkdir(parents=True, exist_ok=True)
    source = (
        f"long cudnnGetVersion(void) {{ return {cudnn}; }} long cudnnGetCudartVersion(void) {{ return {built_for}; }}"
        "int cudaRuntimeGetVersion(int *version) { *version = 12060; return 0; }"
    )
    command = ["gcc", "-shared", "-fPIC", "-x", "c", "-", f"-Wl,-soname,{name}", "-o", folder / name]
    subprocess.run(command, input=source.encode(), check=True)
    return folder / name


class Shop:
    """The wheels and libraries, made once."""

    def __init__(self, folder, mini):
        self.folder = folder
        self.cuda, self.cudnn = folder / "cuda", library(folder / "cudnn", CUDNN).parent
        sound = {name: library(self.cuda, name).read_bytes() for name in CUDA}
        needs = ["numpy<2", "keras>=3", "gast<0.5"]
        gpu, cpu = ({"tensorflow/__init__.py": TENSORFLOW, BUILD_INFO: f"'is_cuda_build', {x}"} for x in (True, False))
        numpy1 = {"numpy/__init__.py": "VERSION = '1'", "numpy/core/old.py": ""}
        numpy2 = {"numpy/__init__.py": "VERSION = '2'", "numpy/_core/new.py": ""}
        made = [
            ("tensorflow", "2.22.0", gpu, needs),
            ("tensorflow-cpu", "2.22.0", cpu, needs),
            ("numpy", "1.26.4", numpy1),
            ("numpy", "2.2.6", numpy2),
            ("numpy", "2.3.0", {**numpy2, "numpy/later.py": ""}),
            ("keras", "3.9", {"keras/__init__.py": ""}),
            ("gast", "0.4", {"gast.py": ""}),
            ("gast", "0.6", {"gast.py": ""}),
            ("ipykernel", "6.0", {"ipykernel_launcher.py": ""}),
            ("opencv-python", "4.11", {"cv2/__init__.py": ""}, ["numpy>=1.21"]),
            ("opencv-python", "4.12", {"cv2/__init__.py": ""}, ["numpy>=2"]),
            ("stubborn", "1.0", {"stubborn.py": ""}, ["numpy>=2"]),
        ]
        self.wheels = {f"{each[0]} {each[1]}": make_wheel(folder, *each) for each in made}
        nvidia = {
            "cudnn-cu12 9.10.2.21": {f"cudnn/lib/{CUDNN}": (self.cudnn / CUDNN).read_bytes()},
            "cuda-runtime-cu12 12.9.79": {f"cuda_runtime/lib/{name}": data for name, data in sound.items()},
            "cuda-nvcc-cu12 12.9.86": {"cuda_nvcc/bin/ptxas": "assembler"},
        }
        self.nvidia = tuple(
            make_wheel(folder, *f"nvidia-{key}".split(), {f"nvidia/{name}": data for name, data in members.items()})
            for key, members in nvidia.items()
        )
        self.wheels |= {file.name: file for file in self.nvidia}
        lock = msgspec.structs.replace(mini.lock, nvidia=self.nvidia, libraries=(*CUDA, CUDNN))
        (folder / "lock.json").write_bytes(msgspec.json.encode(lock))
        self.mini = Miniature(lock, folder / "lock.json", {f.file: folder / f.file for f in self.wheels.values()})


class OwnPython:
    def __init__(self, folder, shop, *, sees_user_site=False):
        venv.create(folder, symlinks=True)
        if sees_user_site:  # as a conda environment does; without the packages of whoever runs the tests
            settings = folder / "pyvenv.cfg"
            settings.write_text(settings.read_text().replace("packages = false", "packages = true"))
        self.folder, self.shop, self.path = folder, shop, folder / "bin" / "python"
        self.inner = Path("lib", "python{}.{}".format(*sys.version_info), "site-packages")
        self.site = folder / self.inner
        self.install("tensorflow 2.22.0", "keras 3.9", "gast 0.4")

    def install(self, *names, prefix=None):
        prefix = prefix or self.folder
        where = Environment(str(self.path), str(prefix), str(prefix / self.inner), str(prefix / "bin"))
        for file in map(self.shop.wheels.get, names):
            wheel, layout = self.shop.folder / file.file, Layout(prefix, "linux", "3.0", mended=where)
            write_wheel(wheel, wheel_contents(file.name, 10**7, wheel, layout), CancelToken())

    def run(self, program):
        done = subprocess.run([self.path, "-c", program], capture_output=True, text=True, check=False)
        return (done.stdout + done.stderr).strip()

    def snapshot(self):
        return tree(self.folder, ignore=("__pycache__",))
