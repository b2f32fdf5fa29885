"""The recording file's records of resident memory, and what a look from outside passes to the
recorder's survey. memprof/record/recorder/file/look_records.h and survey.h explain the fields."""

from construct import Array, Int32ul, Int64sl, Int64ul, Padding, Struct

from memprof.schemas.recording import words

PART_COUNT = 9  # the last is the recorder's own memory
MAPPED_BY_RECORDER = 3

LOOK = Struct("time" / Int64ul, "parts" / Array(PART_COUNT, Int64ul))
LOOK_DETAILS = Struct(
    "look" / LOOK,
    "shared" / Array(PART_COUNT, Int64sl),
    *words("highest is_final context_count run_count names_size"),
)
RESIDENT_CONTEXT = Struct("context" / Int64ul, *words("mapped pinned", Int64sl))
FILE_RUN = Struct(*words("device inode first_page end_page name_at"))
LOOK_SOURCES = Struct(*words("mappings pool_objects is_scanning library_start library_end"))

# In the memory of the process.
REGION = Struct(*words("start end"), *words("mapper context", Int32ul))
MAPPINGS = Struct(*words("regions count capacity"))
BLOCK = Struct(*words("address size"), *words("context birth cpu", Int32ul), Padding(4))
SURVEY_REQUEST = Struct(
    *words("smaps pagemap", Int64sl),
    *words("own_inode sample_size regions region_count unsorted_count"),
    *words("contexts first_context context_count"),
)

# The C name of each layout.
STRUCTS = {
    "look": LOOK,
    "look_details": LOOK_DETAILS,
    "resident_context": RESIDENT_CONTEXT,
    "file_run": FILE_RUN,
    "look_sources": LOOK_SOURCES,
    "region": REGION,
    "mappings": MAPPINGS,
    "block": BLOCK,
    "survey_request": SURVEY_REQUEST,
}
