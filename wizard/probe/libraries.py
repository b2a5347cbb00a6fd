"""Loads libraries by bare name, as TensorFlow does, and asks the system which file answered."""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Any


def load_libraries(names: list[str]) -> dict[str, Any]:
    loaded: dict[str, str | None] = {}
    for name in names:
        try:
            loaded[name] = load_library(name)[1]
            print(f"{name}: {loaded[name]}")
        except OSError as error:
            loaded[name] = None
            print(f"{name}: {error}")
    return {"libraries": loaded}


def load_library(name: str) -> tuple[ctypes.CDLL, str]:
    if sys.platform == "win32":
        # The classic search, which includes PATH. Before Python 3.8 there is no other.
        classic: dict[str, Any] = {"winmode": 0} if "add_dll_directory" in dir(os) and not os.path.isabs(name) else {}
        library = ctypes.CDLL(name, **classic)
        path = ctypes.create_unicode_buffer(32768)
        ctypes.WinDLL("kernel32").GetModuleFileNameW(ctypes.c_void_p(library._handle), path, len(path))
        return library, path.value
    library = ctypes.CDLL(name)
    link_map = ctypes.POINTER(ctypes.c_char_p)()
    rtld_di_linkmap = 2
    ctypes.CDLL("libdl.so.2").dlinfo(ctypes.c_void_p(library._handle), rtld_di_linkmap, ctypes.byref(link_map))
    return library, os.fsdecode(link_map[1])  # l_name, after l_addr
