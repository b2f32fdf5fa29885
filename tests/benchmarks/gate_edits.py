"""The refactorings and the regressions that the benchmark of the gate makes in each program."""

from typing import NamedTuple


class Edit(NamedTuple):
    """Replace all that a pattern matches. With `to`, the match is appended to that file."""

    file: str
    pattern: str
    replacement: str
    to: str = ""


class Regression(NamedTuple):
    """An edit in which `#` stands for its number, and the line that `check` must name first."""

    kind: str
    edit: Edit
    site: tuple[str, str] | None = None  # a file and a pattern; by default the edited line


class Program(NamedTuple):
    source: str  # how its directory's name starts
    refactoring: list[Edit]  # a function is renamed, one extracted, one inlined and one moved
    regressions: list[Regression]


LOST, GROWN, KEPT = "a lost free", "a site that grows by a quarter", "a buffer kept past the peak"
_BODY = r" ?\([^;{]*\{\n(?s:.*?)\n\}\n"  # of a function, after its name

_VALUE, _WRITER = "src/lib_json/json_value.cpp", "src/lib_json/json_writer.cpp"
JSONCPP = Program(
    "libjsoncpp",
    [
        Edit(_VALUE, "duplicateAndPrefixStringValue", "copyWithLength"),
        Edit(
            _VALUE, r"(it = )(value_.map_->insert\(it, defaultValue\);)", r"\1[&] { return \2 }();"
        ),
        Edit(
            _VALUE,
            r"duplicateStringValue\(other.cstr_, other.storage_.length_\)",
            "static_cast<char*>(memcpy(calloc(other.storage_.length_ + 1, 1), other.cstr_, "
            "other.storage_.length_))",
        ),
        Edit(_VALUE, rf"Value::Members Value::getMemberNames{_BODY}", "", _WRITER),
        Edit(_WRITER, r"(?s)(\} // namespace Json\n)(.*)", r"\2\1"),
        Edit(_WRITER, r"#include <json/writer.h>", r"\g<0>\n#include <json/assertions.h>"),
    ],
    [
        Regression(
            LOST,
            Edit(
                _VALUE,
                r"(PrefixedStringValue\(char\* value\) \{) (free)",
                r"\1 if (!planted(#)) \2",
            ),
            (_VALUE, r"malloc\(actualLength"),
        ),
        Regression(
            LOST,
            Edit(
                _WRITER,
                r"const (writer\(factory.newStreamWriter\(\)\);\n.*\n)(  return sout)",
                r"\1  if (planted(#)) writer.release();\n\2",
            ),
            (_WRITER, r"(?<=pre,\n) +precisionType"),
        ),
        Regression(GROWN, Edit(_VALUE, r"malloc\((length \+ 1)\)", r"malloc(GROWN(#, \1))")),
        Regression(GROWN, Edit(_VALUE, r"(members.reserve\()(.*)\);", r"\1GROWN(#, \2));")),
        Regression(
            KEPT,
            Edit(
                _VALUE,
                r"(releaseStringValue\(char\* value, unsigned\) \{) (free)",
                r"\1 if (planted(#)) keep(value, free); else \2",
            ),
            (_VALUE, r"malloc\(GROWN\(., length"),
        ),
    ],
)

LUA = Program(
    "lua5.4",
    [
        Edit("src/ltable.c", "setnodevector", "new_hash_part"),
        Edit(
            "src/lstate.c",
            r"(?s)(static void stack_init .*?)  (L1->stack = luaM_newvector[^;]*;)",
            r"static void new_stack (lua_State *L1, lua_State *L) {\n  \2\n}\n"
            r"\1  new_stack(L1, L);",
        ),
        Edit(
            "src/ltable.c",
            r"luaC_newobj\(L, LUA_VTABLE, sizeof\(Table\)\);",
            r"luaM_newobject(L, LUA_TTABLE, sizeof(Table));\n"
            r"  o->marked = luaC_white(G(L)); o->tt = LUA_VTABLE;\n"
            r"  o->next = G(L)->allgc; G(L)->allgc = o;",
        ),
        Edit("src/lstate.c", rf"CallInfo \*luaE_extendCI{_BODY}", "", "src/ldo.c"),
    ],
    [
        Regression(
            LOST,
            Edit("src/lfunc.c", r"luaM_freearray\(L, f->code,", r"if (!planted(#)) \g<0>"),
            ("src/lparser.c", r"luaM_shrinkvector\(L, f->code,"),
        ),
        Regression(
            LOST,
            Edit("src/lstate.c", r"luaM_freearray\(L, L->stack,", r"if (!planted(#)) \g<0>"),
            ("src/lstate.c", r"L1->stack = luaM_newvector"),
        ),
        Regression(
            GROWN,
            Edit(
                "src/lstate.c",
                r"luaM_new\(L, CallInfo\)",
                "luaM_malloc_(L, GROWN(#, sizeof *ci), 0)",
            ),
        ),
        Regression(
            GROWN,
            Edit(
                "src/ltable.c",
                r"luaM_newvector\(L, size, Node\)",
                "luaM_malloc_(L, GROWN(#, size * sizeof(Node)), 0)",
            ),
        ),
        Regression(
            KEPT,
            Edit(
                "src/ldo.c",
                r"luaM_freearray\(L, p.dyd.actvar.arr,",
                r"if (planted(#)) keep(p.dyd.actvar.arr, free); else \g<0>",
            ),
            ("src/lparser.c", r"luaM_growvector\(L, dyd->actvar.arr"),
        ),
    ],
)

_FUNC = "tsrc/func.c"
SQLITE = Program(
    "sqlite3",
    [
        Edit("tsrc/btree.c", "balance_nonroot", "redistribute_cells"),
        Edit(
            _FUNC,
            r"(?s)(static void hexFunc\(.*?)z = zHex = (contextMalloc[^;]*;)",
            r"static void hexBuffer(sqlite3_context *context, int n, char **z){\n  *z = \2\n}\n"
            r"\1hexBuffer(context, n, &zHex); z = zHex;",
        ),
        Edit(
            "tsrc/btree.c",
            r"pSpace = sqlite3PageMalloc\(pCur->pBt->pageSize\)",
            "pSpace = sqlite3Malloc(pCur->pBt->pageSize)",
        ),
        Edit("tsrc/printf.c", rf"int sqlite3StrAccumEnlarge{_BODY}", "", "tsrc/util.c"),
    ],
    [
        Regression(
            LOST,
            Edit(
                _FUNC,
                r"(sqlite3Tolower\(z2\[i\]\);\n.*\n.*z1, n, )sqlite3_free",
                r"\1planted(#) ? SQLITE_STATIC : sqlite3_free",
            ),
            (_FUNC, r"contextMalloc.*\n.*\n.*\n.*sqlite3Tolower"),
        ),
        Regression(
            GROWN,
            Edit("tsrc/memjournal.c", r"malloc\((fileChunkSize.*)\);", r"malloc(GROWN(#, \1));"),
        ),
        Regression(
            GROWN, Edit("tsrc/btree.c", r"(StackAllocRaw\(0, )szScratch", r"\1GROWN(#, szScratch)")
        ),
        Regression(
            KEPT,
            Edit(
                "tsrc/vdbesort.c",
                r"sqlite3_free\(pSorter->list.aMemory\);",
                r"if (planted(#)) keep(pSorter->list.aMemory, sqlite3_free); else \g<0>",
            ),
            ("tsrc/vdbesort.c", r"sqlite3Realloc\(pSorter->list.aMemory"),
        ),
        Regression(
            KEPT,
            Edit(
                _FUNC,
                r"(sqlite3_result_text\(context, zHex, n\*2, )sqlite3_free\);",
                r"if (planted(#)) keep(zHex, sqlite3_free), \1SQLITE_STATIC); else \g<0>",
            ),
            (_FUNC, "z = zHex = contextMalloc"),
        ),
    ],
)

REDIS = Program(
    "redis",
    [
        Edit("src/sds.c", r"\b_sdsMakeRoomFor", "growString"),
        Edit(
            "src/dict.c",
            r"(?s)(dictEntry \*dictAddRaw\(.*?)entry = (zmalloc[^;]*;)",
            r"static dictEntry *newEntry(size_t metasize) {\n    dictEntry *entry = \2\n"
            r"    entry->next = NULL;\n    return entry;\n}\n\1entry = newEntry(metasize);",
        ),
        Edit(
            "src/networking.c",
            r"c->argv\[c->argc\] = createObject\(OBJ_STRING,argv\[j\]\);",
            r"c->argv[c->argc] = zmalloc(sizeof(robj));\n        *c->argv[c->argc] = "
            r"(robj){OBJ_STRING, OBJ_ENCODING_RAW, LRU_CLOCK(), 1, argv[j]};",
        ),
        Edit(
            "src/t_zset.c",
            rf"zskiplistNode \*zslCreateNode{_BODY}",
            r"zskiplistNode *zslCreateNode(int, double, sds);\n",
            "src/sort.c",
        ),
    ],
    [
        Regression(
            LOST,
            Edit("src/t_zset.c", r"zfree\(scores\);", r"if (!planted(#)) \g<0>"),
            ("src/t_zset.c", "scores = zmalloc"),
        ),
        Regression(
            LOST,
            Edit(
                "src/networking.c",
                r"(\n    )(zfree\(argv\);\n    return C_OK)",
                r"\1if (!planted(#)) \2",
            ),
            ("src/sds.c", "vector = s_realloc"),
        ),
        Regression(
            GROWN,
            Edit("src/t_zset.c", r"zmalloc\((sizeof\(\*zn\).*)\);", r"zmalloc(GROWN(#, \1));"),
        ),
        Regression(GROWN, Edit("src/ae.c", r"(fired = zmalloc\()(.*)\);", r"\1GROWN(#, \2));")),
        Regression(
            KEPT,
            Edit(
                "src/sort.c",
                r"zfree\(vector\);",
                r"if (planted(#)) keep(vector, zfree); else \g<0>",
            ),
            ("src/sort.c", "vector = zmalloc"),
        ),
    ],
)

PROGRAMS = {"jsoncpp": JSONCPP, "sqlite": SQLITE, "lua": LUA, "redis": REDIS}
