#include "accesses/libc_accesses.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "accesses/accesses.h"
#include "accesses/format_strings.h"
#include "system/divert.h"

// Declares a wrapper and its diversion. The linker gathers the diversions into one array.
#define WRAP(type, name, parameters)                                                               \
  static type counted_##name parameters;                                                           \
  __attribute__((used, section("libc_diversions"),                                                 \
                 aligned(8))) static struct diversion diversion_of_##name = {                      \
      #name, counted_##name, NULL};                                                                \
  static type counted_##name parameters
#define REAL(name) ((__typeof__(&counted_##name))diversion_of_##name.original)

INTERNAL struct diversion __start_libc_diversions[], __stop_libc_diversions[];

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations
// Wraps a function whose accesses are known once it has returned `result`.
#define COUNT_AFTER(type, name, parameters, arguments, counting)                                   \
  WRAP(type, name, parameters) {                                                                   \
    type result = REAL(name) arguments;                                                            \
    counting;                                                                                      \
    return result;                                                                                 \
  }

// NOLINTEND(bugprone-macro-parentheses)

typedef const char *text;

static void read_text(text letters);
static size_t length_of(text letters);
static size_t length_within(text letters, size_t most);

static size_t transferred(ssize_t result) { return result > 0 ? (size_t)result : 0; }

// With MSG_TRUNC, the result counts bytes that were thrown away.
static size_t received(ssize_t result, int flags) {
  return flags & MSG_TRUNC ? 0 : transferred(result);
}

static void copied(void *to, const void *from, size_t size) {
  count_read(from, size);
  count_write(to, size);
}

static void copied_text(char *to, text from) { copied(to, from, length_of(from) + 1); }

static void copied_padded(char *to, text from, size_t size) {
  count_read(from, smaller(length_within(from, size) + 1, size));
  count_write(to, size);
}

static void appended(char *to, text from, size_t most) {
  size_t added = length_within(from, most);
  size_t kept = length_of(to) - added;
  count_read(to, kept);
  count_read(from, smaller(added + 1, most));
  count_write(to + kept, added + 1);
}

// A comparison reads up to the first difference.
static void compared(const void *one, const void *other, size_t size, int result) {
  size_t same = result ? 0 : size;
  while (same < size && ((text)one)[same] == ((text)other)[same]) same++;
  count_read(one, smaller(same + 1, size));
  count_read(other, smaller(same + 1, size));
}

static int lower_case(char letter) { return tolower((u8)letter); }

static void compared_text(text one, text other, size_t most, bool ignores_case) {
  size_t same = 0;
  while (same < most && one[same] &&
         (one[same] == other[same] ||
          (ignores_case && lower_case(one[same]) == lower_case(other[same]))))
    same++;
  count_read(one, smaller(same + 1, most));
  count_read(other, smaller(same + 1, most));
}

static void searched(const void *start, size_t size, const void *found, size_t found_size) {
  count_read(start, found ? (size_t)((text)found - (text)start) + found_size : size);
}

static void searched_text(text start, text found, size_t found_size) {
  searched(start, found ? 0 : length_of(start) + 1, found, found_size);
}

static void spanned(text start, size_t length, text set) {
  count_read(start, length + 1);
  read_text(set);
}

static void count_vector(void (*count)(const void *, size_t), const struct iovec *parts,
                         size_t number, ssize_t result) {
  if (result < 0) return; // the array may be invalid
  count_read(parts, number * sizeof *parts);
  for (size_t left = (size_t)result; left && number; parts++, number--) {
    count(parts->iov_base, smaller(parts->iov_len, left));
    left -= smaller(parts->iov_len, left);
  }
}

// clang-format off
COUNT_AFTER(size_t, strlen, (text s), (s), count_read(s, result + 1))
COUNT_AFTER(size_t, strnlen, (text s, size_t n), (s, n), count_read(s, smaller(result + 1, n)))

COUNT_AFTER(void *, memcpy, (void *d, text s, size_t n), (d, s, n), copied(d, s, n))
COUNT_AFTER(void *, memmove, (void *d, text s, size_t n), (d, s, n), copied(d, s, n))
COUNT_AFTER(void *, mempcpy, (void *d, text s, size_t n), (d, s, n), copied(d, s, n))
COUNT_AFTER(void *, memset, (void *d, int c, size_t n), (d, c, n), count_write(d, n))
COUNT_AFTER(char *, strcpy, (char *d, text s), (d, s), copied_text(d, s))
COUNT_AFTER(char *, stpcpy, (char *d, text s), (d, s), copied_text(d, s))
COUNT_AFTER(char *, strncpy, (char *d, text s, size_t n), (d, s, n), copied_padded(d, s, n))
COUNT_AFTER(char *, strcat, (char *d, text s), (d, s), appended(d, s, SIZE_MAX))
COUNT_AFTER(char *, strncat, (char *d, text s, size_t n), (d, s, n), appended(d, s, n))
COUNT_AFTER(char *, strdup, (text s), (s), if (result) copied_text(result, s))
COUNT_AFTER(char *, strndup, (text s, size_t n), (s, n),
            if (result) copied(result, s, smaller(length_of(result) + 1, n)))

COUNT_AFTER(int, memcmp, (text a, text b, size_t n), (a, b, n), compared(a, b, n, result))
COUNT_AFTER(int, bcmp, (text a, text b, size_t n), (a, b, n), compared(a, b, n, result))
COUNT_AFTER(int, strcmp, (text a, text b), (a, b), compared_text(a, b, SIZE_MAX, false))
COUNT_AFTER(int, strncmp, (text a, text b, size_t n), (a, b, n), compared_text(a, b, n, false))
COUNT_AFTER(int, strcasecmp, (text a, text b), (a, b), compared_text(a, b, SIZE_MAX, true))
COUNT_AFTER(int, strncasecmp, (text a, text b, size_t n), (a, b, n), compared_text(a, b, n, true))
COUNT_AFTER(int, strcoll, (text a, text b), (a, b), compared_text(a, b, SIZE_MAX, false))

COUNT_AFTER(text, memchr, (text s, int c, size_t n), (s, c, n), searched(s, n, result, 1))
COUNT_AFTER(text, memrchr, (text s, int c, size_t n), (s, c, n),
            count_read(result ? result : s, result ? n - (size_t)(result - s) : n))
COUNT_AFTER(text, memmem, (text s, size_t n, text t, size_t m), (s, n, t, m),
            (searched(s, n, result, m), count_read(t, m)))
COUNT_AFTER(text, strchr, (text s, int c), (s, c), searched_text(s, result, 1))
COUNT_AFTER(text, strchrnul, (text s, int c), (s, c), searched_text(s, result, 1))
COUNT_AFTER(text, strrchr, (text s, int c), (s, c), read_text(s))
COUNT_AFTER(text, strstr, (text s, text t), (s, t),
            (searched_text(s, result, length_of(t)), read_text(t)))
COUNT_AFTER(text, strcasestr, (text s, text t), (s, t),
            (searched_text(s, result, length_of(t)), read_text(t)))
COUNT_AFTER(text, strpbrk, (text s, text t), (s, t), (searched_text(s, result, 1), read_text(t)))
COUNT_AFTER(size_t, strspn, (text s, text t), (s, t), spanned(s, result, t))
COUNT_AFTER(size_t, strcspn, (text s, text t), (s, t), spanned(s, result, t))

// Only the first byte is sure to be readable, as the digits need not end in a null.
COUNT_AFTER(int, atoi, (text s), (s), count_read(s, 1))
COUNT_AFTER(long, atol, (text s), (s), count_read(s, 1))
COUNT_AFTER(long, strtol, (text s, char **e, int b), (s, e, b), count_read(s, 1))
COUNT_AFTER(long, strtoll, (text s, char **e, int b), (s, e, b), count_read(s, 1))
COUNT_AFTER(long, strtoul, (text s, char **e, int b), (s, e, b), count_read(s, 1))
COUNT_AFTER(long, strtoull, (text s, char **e, int b), (s, e, b), count_read(s, 1))
COUNT_AFTER(double, strtod, (text s, char **e), (s, e), count_read(s, 1))

COUNT_AFTER(ssize_t, read, (int f, void *d, size_t n), (f, d, n),
            count_write(d, transferred(result)))
COUNT_AFTER(ssize_t, pread, (int f, void *d, size_t n, off_t o), (f, d, n, o),
            count_write(d, transferred(result)))
COUNT_AFTER(ssize_t, pread64, (int f, void *d, size_t n, off_t o), (f, d, n, o),
            count_write(d, transferred(result)))
COUNT_AFTER(ssize_t, recv, (int f, void *d, size_t n, int g), (f, d, n, g),
            count_write(d, received(result, g)))
COUNT_AFTER(ssize_t, recvfrom, (int f, void *d, size_t n, int g, void *a, void *m),
            (f, d, n, g, a, m), count_write(d, received(result, g)))
COUNT_AFTER(ssize_t, readv, (int f, const struct iovec *v, int n), (f, v, n),
            count_vector(count_write, v, (size_t)n, result))
COUNT_AFTER(ssize_t, preadv, (int f, const struct iovec *v, int n, off_t o), (f, v, n, o),
            count_vector(count_write, v, (size_t)n, result))
COUNT_AFTER(ssize_t, recvmsg, (int f, struct msghdr *m, int g), (f, m, g),
            if (received(result, g)) count_vector(count_write, m->msg_iov, m->msg_iovlen, result))
COUNT_AFTER(ssize_t, write, (int f, text s, size_t n), (f, s, n),
            count_read(s, transferred(result)))
COUNT_AFTER(ssize_t, pwrite, (int f, text s, size_t n, off_t o), (f, s, n, o),
            count_read(s, transferred(result)))
COUNT_AFTER(ssize_t, pwrite64, (int f, text s, size_t n, off_t o), (f, s, n, o),
            count_read(s, transferred(result)))
COUNT_AFTER(ssize_t, send, (int f, text s, size_t n, int g), (f, s, n, g),
            count_read(s, transferred(result)))
COUNT_AFTER(ssize_t, sendto, (int f, text s, size_t n, int g, const void *a, socklen_t m),
            (f, s, n, g, a, m), count_read(s, transferred(result)))
COUNT_AFTER(ssize_t, writev, (int f, const struct iovec *v, int n), (f, v, n),
            count_vector(count_read, v, (size_t)n, result))
COUNT_AFTER(ssize_t, pwritev, (int f, const struct iovec *v, int n, off_t o), (f, v, n, o),
            count_vector(count_read, v, (size_t)n, result))
COUNT_AFTER(ssize_t, sendmsg, (int f, const struct msghdr *m, int g), (f, m, g),
            if (result > 0) count_vector(count_read, m->msg_iov, m->msg_iovlen, result))

COUNT_AFTER(size_t, fread, (void *d, size_t m, size_t n, FILE *f), (d, m, n, f),
            count_write(d, result * m))
COUNT_AFTER(size_t, fread_unlocked, (void *d, size_t m, size_t n, FILE *f), (d, m, n, f),
            count_write(d, result * m))
COUNT_AFTER(size_t, fwrite, (text s, size_t m, size_t n, FILE *f), (s, m, n, f),
            count_read(s, result * m))
COUNT_AFTER(size_t, fwrite_unlocked, (text s, size_t m, size_t n, FILE *f), (s, m, n, f),
            count_read(s, result * m))
COUNT_AFTER(char *, fgets, (char *d, int n, FILE *f), (d, n, f),
            if (result) count_write(d, length_of(d) + 1))
COUNT_AFTER(int, fputs, (text s, FILE *f), (s, f), read_text(s))
COUNT_AFTER(int, puts, (text s), (s), read_text(s))
COUNT_AFTER(ssize_t, getline, (char **d, size_t *n, FILE *f), (d, n, f),
            if (result > 0) count_write(*d, (size_t)result + 1))
COUNT_AFTER(ssize_t, getdelim, (char **d, size_t *n, int c, FILE *f), (d, n, c, f),
            if (result > 0) count_write(*d, (size_t)result + 1))
COUNT_AFTER(ssize_t, __getdelim, (char **d, size_t *n, int c, FILE *f), (d, n, c, f),
            if (result > 0) count_write(*d, (size_t)result + 1))

// What _FORTIFY_SOURCE calls instead. `z` is the size of the target.
COUNT_AFTER(void *, __memcpy_chk, (void *d, text s, size_t n, size_t z), (d, s, n, z),
            copied(d, s, n))
COUNT_AFTER(void *, __memmove_chk, (void *d, text s, size_t n, size_t z), (d, s, n, z),
            copied(d, s, n))
COUNT_AFTER(void *, __memset_chk, (void *d, int c, size_t n, size_t z), (d, c, n, z),
            count_write(d, n))
COUNT_AFTER(char *, __strcpy_chk, (char *d, text s, size_t z), (d, s, z), copied_text(d, s))
COUNT_AFTER(char *, __stpcpy_chk, (char *d, text s, size_t z), (d, s, z), copied_text(d, s))
COUNT_AFTER(char *, __strncpy_chk, (char *d, text s, size_t n, size_t z), (d, s, n, z),
            copied_padded(d, s, n))
COUNT_AFTER(char *, __strcat_chk, (char *d, text s, size_t z), (d, s, z), appended(d, s, SIZE_MAX))
COUNT_AFTER(char *, __strncat_chk, (char *d, text s, size_t n, size_t z), (d, s, n, z),
            appended(d, s, n))
COUNT_AFTER(ssize_t, __read_chk, (int f, void *d, size_t n, size_t z), (f, d, n, z),
            count_write(d, transferred(result)))
COUNT_AFTER(size_t, __fread_chk, (void *d, size_t z, size_t m, size_t n, FILE *f), (d, z, m, n, f),
            count_write(d, result * m))
COUNT_AFTER(char *, __fgets_chk, (char *d, size_t z, int n, FILE *f), (d, z, n, f),
            if (result) count_write(d, length_of(d) + 1))
// clang-format on

static size_t length_of(text letters) { return REAL(strlen)(letters); }

static size_t length_within(text letters, size_t most) { return REAL(strnlen)(letters, most); }

static void read_text(text letters) { count_read(letters, length_of(letters) + 1); }

static void read_argument(text letters, size_t most) {
  count_read(letters, smaller(length_within(letters, most) + 1, most));
}

static void printed_to(char *to, size_t room, int result) {
  if (result >= 0) count_write(to, smaller((size_t)result + 1, room));
}

// Wraps a function of the printf family, whose last named parameter is `format`, and its twin that
// takes a va_list. Both call the real twin.
#define WITHOUT_BRACKETS(...) __VA_ARGS__
#define COUNT_PRINTF(name, twin, parameters, arguments, counting)                                  \
  WRAP(int, twin, (WITHOUT_BRACKETS parameters, va_list list)) {                                   \
    va_list copy;                                                                                  \
    va_copy(copy, list);                                                                           \
    int result = REAL(twin)(WITHOUT_BRACKETS arguments, list);                                     \
    if (result >= 0) read_text(format), for_each_printed_string(format, copy, read_argument);      \
    va_end(copy);                                                                                  \
    counting;                                                                                      \
    return result;                                                                                 \
  }                                                                                                \
  WRAP(int, name, (WITHOUT_BRACKETS parameters, ...)) {                                            \
    va_list list;                                                                                  \
    va_start(list, format);                                                                        \
    int result = counted_##twin(WITHOUT_BRACKETS arguments, list);                                 \
    va_end(list);                                                                                  \
    return result;                                                                                 \
  }

// clang-format off
COUNT_PRINTF(printf, vprintf, (text format), (format), )
COUNT_PRINTF(fprintf, vfprintf, (FILE *f, text format), (f, format), )
COUNT_PRINTF(dprintf, vdprintf, (int f, text format), (f, format), )
COUNT_PRINTF(sprintf, vsprintf, (char *d, text format), (d, format),
             printed_to(d, SIZE_MAX, result))
COUNT_PRINTF(snprintf, vsnprintf, (char *d, size_t n, text format), (d, n, format),
             printed_to(d, n, result))
COUNT_PRINTF(asprintf, vasprintf, (char **d, text format), (d, format),
             if (result >= 0) printed_to(*d, SIZE_MAX, result))
COUNT_PRINTF(__printf_chk, __vprintf_chk, (int g, text format), (g, format), )
COUNT_PRINTF(__fprintf_chk, __vfprintf_chk, (FILE *f, int g, text format), (f, g, format), )
COUNT_PRINTF(__sprintf_chk, __vsprintf_chk, (char *d, int g, size_t z, text format),
             (d, g, z, format), printed_to(d, SIZE_MAX, result))
COUNT_PRINTF(__snprintf_chk, __vsnprintf_chk, (char *d, size_t n, int g, size_t z, text format),
             (d, n, g, z, format), printed_to(d, n, result))
// clang-format on

// Locking all of the shadow memory would fill the machine's. Pages are locked as they are used.
WRAP(int, mlockall, (int flags)) { return REAL(mlockall)(flags ? flags | MCL_ONFAULT : 0); }

void count_libc_accesses(void) {
  struct diversion *list = __start_libc_diversions;
  size_t count = ((u64)__stop_libc_diversions - (u64)list) / sizeof *list;
  const loaded_module *libc = c_library();
  // Wrappers call each other's functions, and other threads may be running.
  for (size_t at = 0; at < count; at++) list[at].original = address_in(libc, list[at].name);
  divert(libc, list, count);
}
