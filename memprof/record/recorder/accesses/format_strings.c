#include "accesses/format_strings.h"

#include <stdbool.h>
#include <stdint.h>

static bool is_one_of(char letter, const char *letters) {
  while (*letters && *letters != letter) letters++;
  return *letters;
}

// Reads a width or a precision. A negative one is as none, which is SIZE_MAX.
static size_t read_number(const char **at, va_list *arguments) {
  size_t number = 0;
  if (**at == '*') {
    ++*at;
    if (is_one_of(**at, "123456789")) return SIZE_MAX; // a numbered argument, which ends the walk
    int given = va_arg(*arguments, int);
    return given < 0 ? SIZE_MAX : (size_t)given;
  }
  for (; is_one_of(**at, "0123456789"); ++*at) number = number * 10 + (size_t)(**at - '0');
  return number;
}

// Takes the argument of the conversion that follows a %. Returns what follows it, or null.
static const char *read_conversion(const char *at, va_list *arguments,
                                   void (*visit)(const char *, size_t)) {
  size_t precision = SIZE_MAX;
  int longs = 0;
  while (is_one_of(*at, "-+ #0'I")) at++;
  read_number(&at, arguments);
  if (*at == '.') at++, precision = read_number(&at, arguments);
  for (; is_one_of(*at, "hlLqjzZt"); at++) longs += (*at == 'l') + 2 * is_one_of(*at, "Lq");
  if (*at == 's' && !longs) {
    const char *string = va_arg(*arguments, const char *);
    if (string) visit(string, precision);
  } else if (is_one_of(*at, "aAeEfFgG")) {
    // NOLINTNEXTLINE(bugprone-branch-clone): the types differ
    longs > 1 ? (void)va_arg(*arguments, long double) : (void)va_arg(*arguments, double);
  } else if (is_one_of(*at, "diouxXcCsSpn")) {
    (void)va_arg(*arguments, long); // every integer and pointer takes one such slot
  } else if (!is_one_of(*at, "%m")) {
    return NULL;
  }
  return at + 1;
}

void for_each_printed_string(const char *format, va_list arguments,
                             void (*visit)(const char *, size_t)) {
  va_list rest;
  va_copy(rest, arguments);
  for (const char *at = format; at && *at;)
    at = *at == '%' ? read_conversion(at + 1, &rest, visit) : at + 1;
  va_end(rest);
}
