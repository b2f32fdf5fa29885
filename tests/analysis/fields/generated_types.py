"""Random C++ structs, with all that makes `sizeof` hard to predict."""

from dataclasses import dataclass

SCALARS = ("char", "bool", "short", "int", "float", "long", "double", "void *", "long double")
INTEGERS = {"char": 8, "short": 16, "int": 32, "long": 64}
PRELUDE = """
struct Empty {};
struct Other {};
struct EmptyChild : Empty {};
struct alignas(16) WideEmpty {};
struct Plain { long a; char b; };
struct Small { short a; char b; };
struct Built { Built() {} long a; char b; };
struct Defaulted { Defaulted() = default; long a; char b; };
struct Initialised { long a = 1; short b; };
struct Converting { Converting(int = 0) {} int a; char b; };
struct Uncopied { Uncopied() = default; Uncopied(const Uncopied &) = delete; long a; char b; };
struct Destroyed { ~Destroyed() {} long a; char b[3]; };
class Hidden { long a; char b; };
struct Guarded { long a; protected: int b; };
struct Virtual { virtual void f() {} char c; };
struct Child : Plain { char c; };
struct Childless : Built {};
struct PlainChildless : Plain {};
struct Marked : Empty { long a; char b; };
struct Nesting { Nesting() {} long a; Small b; };
struct Bits { Bits(int = 0) {} int a; unsigned b : 3; };
union Either { char a[5]; int b; };
#pragma pack(push, 2)
struct Pack2 { char a; long b; char c; };
#pragma pack(pop)
struct __attribute__((packed)) Packed { char a; long b; };
typedef int Wide __attribute__((aligned(16)));
typedef Wide AlsoWide;
"""
EMPTY = ("Empty", "Other", "EmptyChild", "WideEmpty")
CLASSES = (
    *("Plain", "Small", "Built", "Defaulted", "Initialised", "Converting", "Uncopied"),
    *("Destroyed", "Hidden", "Guarded", "Virtual", "Child", "Childless", "PlainChildless"),
    *("Marked", "Nesting", "Bits", "Pack2", "Packed"),
)


@dataclass
class Generated:
    name: str
    attribute: str
    bases: list
    members: dict  # declarations by name

    def text(self, name=None, members=None):
        bases = f" : {', '.join(self.bases)}" if self.bases else ""
        body = " ".join((members or self.members).values())
        return f"struct {self.attribute} {name or self.name}{bases} {{ {body} }};\n"


def generated(draw, name):
    bases = draw.sample([*EMPTY, *CLASSES], draw.choice((0, 0, 1, 1, 1, 2)))
    names = [f"m{letter}" for letter in "abcdefghi"[: draw.randint(3, 9)]]
    attribute = draw.choice(("",) * 9 + ("alignas(32)",))
    return Generated(name, attribute, bases, {each: _member(draw, each) for each in names})


def _member(draw, name):
    integer = draw.choice(list(INTEGERS))
    attribute = draw.choice(("", "[[no_unique_address]]"))
    choices = {
        f"{draw.choice(SCALARS)} {name};": 12,
        f"{draw.choice(SCALARS[:6])} {name}[{draw.choice((2, 3, 5, 19))}];": 3,
        f"unsigned {integer} {name} : {draw.randint(1, INTEGERS[integer])};": 3,
        f"alignas({draw.choice((8, 16))}) {integer} {name};": 1,
        f"{attribute} {draw.choice(EMPTY)} {name};": 1,
        f"{attribute} {draw.choice(CLASSES)} {name};": 2,
        f"{draw.choice(('Either', 'AlsoWide'))} {name};": 1,
    }
    return draw.choices(list(choices), list(choices.values()))[0]
