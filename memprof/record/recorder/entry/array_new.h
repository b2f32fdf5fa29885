// The C++ library's operator new[] is a jump to its operator new, and so leaves no frame. Types are
// found only if the two can be told apart, so it gets a wrapper that does leave one.
#pragma once

void divert_array_new(void);
