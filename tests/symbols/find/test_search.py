"""Binaries that nobody named, and folders that are walked no further than needed."""

import lzma
import os
import subprocess

import pytest

from memprof.symbols.elf import symtab
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.find import binary, catalog
from memprof.symbols.find.libraries import libraries_of
from tests.support.cli import memprof, refusal
from tests.support.toolchain import INPUTS, build, call, record, tool
from tests.symbols.sites import RUN, SHOP, build_id, by_id, named, place, top
from tests.symbols.surgery import section_extents

LIBRARY = SHOP / "libstore.so"


@pytest.mark.parametrize(
    "folder",
    [
        "app/bin",
        "app/lib",
        "root/usr/lib",
        "root/usr/lib/x86_64-linux-gnu",
        "root/usr/lib64/glibc-hwcaps/x86-64-v3",
        "root/opt/configured",
        "from-the-environment",
    ],
)
def test_a_library_of_the_program(folder, shop, save, monkeypatch, tmp_path):
    save("include ld.so.conf.d/*.conf\ninclude /etc/ld.so.conf\n", "root/etc/ld.so.conf")
    save("# a comment\n/opt/configured # another\n", "root/etc/ld.so.conf.d/shop.conf")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"/nowhere:{tmp_path / 'from-the-environment'}")
    monkeypatch.setattr(subprocess, "run", None)  # nothing is run
    place(SHOP / "plugin.so", tmp_path / "root/lib64/libstore.so")  # the name alone is no use
    assert "store_fill" not in named("-b", shop)
    place(LIBRARY, tmp_path / folder / "libstore.so")
    assert "store_fill" in named("-b", shop)
    modules = {name for name, _, _ in top("-b", shop, "--by", "module")[0]}
    assert "libstore.so" in modules


def test_libraries_of_libraries_by_their_run_paths(own_folders, save, tmp_path):
    source = save("int f(void) { return 0; }", "f.c")
    paths = [tmp_path / name for name in ("far/libb.so", "near/deep/liba.so", "near/top.so")]
    links = [[], ["-l:libb.so", f"-Wl,-rpath,{tmp_path}/far"], ["-la", "-Wl,-rpath,${ORIGIN}/deep"]]
    for path, link in zip(paths, links, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        folders = [f"-L{other.parent}" for other in paths]
        call(tool("gcc"), "-shared", "-Wl,--no-as-needed", source, *folders, *link, "-o", path)
    assert list(libraries_of([str(paths[2])])) == [str(paths[1]), str(paths[0])]


def test_this_systems_standard_library(own_folders, save, monkeypatch, tmp_path):
    source = save('#include <locale>\nint main() { new std::locale("C.utf8"); }', "app.cpp")
    app = build(source, tmp_path / "app")
    options = {"profile": record(app, tmp_path / "run.raw")}
    assert "no binary for" in top("-b", app, "--verbose", **options)[1]
    monkeypatch.delenv("MEMPROF_SYSROOT")
    modules, warnings = top("-b", app, "--verbose", "--by", "module", **options)
    assert "libstdc++.so.6" in {name for name, _, _ in modules}
    assert "no binary for" not in warnings


def test_debug_files_with_no_binary_given(parts, own_folders, tmp_path):
    assert not named()
    place(parts / "shop.debug", by_id(tmp_path / "root/usr/lib/debug", SHOP / "shop"))
    assert "load_orders()" in named()
    place(parts / "libstore.so.stripped", tmp_path / "root/usr/lib/libstore.so")
    place(parts / "libstore.so.debug", by_id(tmp_path / "root/usr/lib/debug", LIBRARY))
    assert "store_fill" in named()
    modules = {name for name, _, _ in top("--by", "module")[0]}
    assert build_id(SHOP / "shop")[:8] in modules


@pytest.mark.parametrize(
    "folder", ["cache/debuginfod_client", "home/.debuginfod_client_cache", "chosen"]
)
def test_debuginfods_cache(folder, parts, own_folders, monkeypatch, tmp_path):
    if folder == "chosen":
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / folder))
    entry = place(os.devnull, tmp_path / folder / build_id(SHOP / "shop") / "debuginfo")
    assert "ignored" not in top("-b", parts / "shop.stripped")[1]  # a miss that elfutils noted
    place(LIBRARY, entry)
    for options in ((), ("-b", parts / "shop.stripped")):
        assert top(*options)[1].count("another build") == 1
        assert not named(*options)
    place(parts / "shop.debug", entry)
    assert "load_orders()" in named("-b", parts / "shop.stripped")


def test_the_paths_that_the_probe_saw(own_folders, monkeypatch, tmp_path):
    app = build(INPUTS / "probe" / "service.c", tmp_path / "service")
    memprof("probe", "-o", tmp_path / "probe.so")
    variables = {"LD_PRELOAD": str(tmp_path / "probe.so"), "MEMPROF_OPTIONS": "log_path=run"}
    call(app, cwd=tmp_path, env={**os.environ, **variables})
    (side_file,) = tmp_path.glob("run.*.probe")
    raw = side_file.with_suffix("")
    monkeypatch.delenv("MEMPROF_SYSROOT")
    assert "build_index" in {name for name, _, _ in top(profile=raw)[0]}
    assert "not the profiled binary" in refusal("top", raw, "-b", SHOP / "shop")
    build(INPUTS / "probe" / "service.c", app, "-O0")
    assert "build_index" not in {name for name, _, _ in top(profile=raw)[0]}


def test_damage_stops_the_command_only_in_a_file_that_was_given(shop, save):
    data = bytearray(LIBRARY.read_bytes())
    data[section_extents(data)[".debug_info"][0] + 4] = 9  # its version
    library = save(bytes(data), "root/usr/lib/libstore.so")
    assert f"took no names from {library}: damaged DWARF" in top("-b", shop)[1]
    assert "load_orders()" in named("-b", shop)
    assert "damaged DWARF" in refusal("top", RUN, "-b", shop, "-b", library)


def test_show_stays_llvms_view(shop, tmp_path):
    before = memprof("show", RUN, "-b", shop)
    place(LIBRARY, tmp_path / "root/usr/lib/libstore.so")
    assert memprof("show", RUN, "-b", shop).stdout == before.stdout


def with_mini_debug_info(packed, parts, tmp_path):
    (tmp_path / "packed").write_bytes(packed)
    section = f"--add-section=.gnu_debugdata={tmp_path / 'packed'}"
    call(tool("objcopy"), section, parts / "shop.stripped", tmp_path / "mini")
    return tmp_path / "mini"


@pytest.fixture
def mini(parts, tmp_path):
    call(tool("objcopy"), "--strip-debug", parts / "shop.debug", tmp_path / "symbols")
    return lzma.compress((tmp_path / "symbols").read_bytes(), preset=0)


def test_mini_debug_info(mini, parts, own_folders, tmp_path):
    wanted = ("load_orders()", None, None)
    assert wanted not in top("-b", parts / "shop.stripped")[0]
    assert wanted in top("-b", with_mini_debug_info(mini, parts, tmp_path))[0]


@pytest.mark.parametrize("cause", ["cut off", "cannot be decompressed", "not an ELF", "limit"])
def test_unsound_mini_debug_info(cause, mini, parts, own_folders, monkeypatch, tmp_path):
    packed = {"cut off": mini[:-99], "not an ELF": lzma.compress(b"text"), "limit": mini}
    if cause == "limit":
        monkeypatch.setattr(symtab, "MAX_MINI_DEBUG_BYTES", 1000)
    app = with_mini_debug_info(packed.get(cause, b"no xz at all"), parts, tmp_path)
    (warning,) = [line for line in top("-b", app)[1].splitlines() if "MiniDebugInfo" in line]
    assert cause in warning


@pytest.fixture
def opened(monkeypatch):
    """The names of the files in folders that were looked into."""
    names, is_linked = [], binary._is_linked
    monkeypatch.setattr(catalog, "ALWAYS_WALKED", 0)
    monkeypatch.setattr(
        binary, "_is_linked", lambda path: names.append(os.path.basename(path)) or is_linked(path)
    )
    return names


def test_a_folder_is_walked_until_all_is_found(opened, own_folders, save, monkeypatch, tmp_path):
    app = build(
        save("#include <stdlib.h>\nint main() { exit(!malloc(9)); }", "a.c"), tmp_path / "a", "-O0"
    )
    run = record(app, tmp_path / "run.raw")
    monkeypatch.delenv("MEMPROF_SYSROOT")  # libc is not in the folder, and is no reason to go on
    place(app, tmp_path / "tree/z/app")
    save("", "tree/before")
    save("", "tree/a/deeper/after")
    for command in ("top", "show"):
        assert "main" in memprof(command, run, "-b", tmp_path / "tree").text
        assert "before" in opened
        assert "after" not in opened


def test_the_walk_goes_on_for_a_debug_file_and_a_plug_in(opened, parts, own_folders, tmp_path):
    place(parts / "shop.stripped", tmp_path / "tree/shop")
    place(parts / "shop.debug", tmp_path / "tree/a/b/c/any-name")
    place(SHOP / "plugin.so", tmp_path / "tree/a/b/c/d/plugin.so")
    assert {"load_orders()", "plugin_main"} <= named("-b", tmp_path / "tree")


def test_a_binary_that_is_cut_while_it_is_read(shop, monkeypatch):
    section = ElfFile.section

    def cutting(elf, name):
        if name == ".debug_line":
            os.truncate(shop, 100)
        return section(elf, name)

    monkeypatch.setattr(ElfFile, "section", cutting)
    assert f"{shop}: was cut short" in refusal("top", RUN, "-b", shop)
