"""What the classes of libstdc++ and libc++ do with the pointers in them, told by their names."""

import re
from enum import Enum, auto
from functools import cache


class Role(Enum):
    USER = auto()  # not of the standard library
    OWNER = auto()  # frees what its pointers point to
    NODE = auto()  # of a list, a tree or a hash table
    VIEW = auto()  # refers to memory that something else owns
    ERASED = auto()  # may own its target or not, as std::function does
    STORAGE = auto()  # raw bytes in which a value of its template argument is built
    WRAPPER = auto()  # only holds its members, as std::pair does


_SCOPE = re.compile(r"(?:std|__gnu_cxx)::(?:(?:__cxx11|__1|__ndk1|__detail|__debug|__cxx1998)::)*")
_ROLES = {
    Role.STORAGE: r"__aligned_(membuf|buffer)<|__shared_ptr_emplace<.*>::_Storage$",
    Role.OWNER: (
        r"(unique_ptr|shared_ptr|__shared_ptr|vector|basic_string|deque|(forward_)?list|valarray"
        r"|(unordered_)?(multi)?(map|set)|basic_(string|file)buf|promise|(shared_)?future"
        r"|_Sp_counted_(ptr|deleter)|__shared_ptr_pointer)<|(__fs::)?filesystem::|locale$"
    ),
    Role.NODE: r"(_Rb_tree|_Hash|_List|_Fwd_list|__(tree|hash|list|forward_list))_node(_base)?\b",
    Role.VIEW: r"(weak_ptr|basic_string_view|span|reference_wrapper|\w*_?iterator)\b",
    Role.ERASED: r"(move_only_)?function<|any$",
}
_STRING = re.compile(r"std::(__cxx11|__1)::basic_string<")
_STRING_SIZES = {"__cxx11": 32, "__1": 24}
_STRING_POINTERS = {"__cxx11": 0, "__1": 16}

# The members of a node that hold the user's value.
VALUE_MEMBERS = frozenset({"_M_storage", "_M_data", "__value_"})
# The members of a vector that point behind its last element, and behind its buffer.
FINISH_MEMBERS = frozenset({"_M_finish", "__end_"})
LIMIT_MEMBERS = frozenset({"_M_end_of_storage", "__end_cap_", "__cap_", "_M_last"})


@cache
def role_of(name: str) -> Role:
    """Returns the role of the class with this qualified name."""
    if (scope := _SCOPE.match(name)) is None:
        return Role.USER
    roles = (role for role, pattern in _ROLES.items() if re.match(pattern, name[scope.end() :]))
    return next(roles, Role.WRAPPER)


def is_vector(name: str) -> bool:
    return bool((scope := _SCOPE.match(name)) and name.startswith("vector<", scope.end()))


def string_size(name: str) -> int:
    """Returns the size of a std::string, which clang's DWARF only declares; 0 for other names."""
    return _STRING_SIZES[match[1]] if (match := _STRING.match(name)) else 0


def string_pointer(name: str) -> int | None:
    """Returns the offset of a std::string's pointer to its text; None for other names."""
    return _STRING_POINTERS[match[1]] if (match := _STRING.match(name)) else None
