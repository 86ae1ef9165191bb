// Words and numbers from a file in memory. A read that fails gives zero and sets `failed`, so that a caller may check
// once for a whole record.
#pragma once

#include <petscsys.h>

typedef struct {
  const char *next, *end;  // there is a zero at the end
  bool binary, failed;
  int size_bytes;  // of a count or a tag in binary
} GmshStream;

// Takes `word` if it comes next, after any white space.
bool StreamAccept(GmshStream *stream, const char word[]);
// The rest of the line, cut to `size`, without its end.
void StreamGetLine(GmshStream *stream, size_t size, char line[]);
// Moves to the next place at which `word` stands.
void StreamSeek(GmshStream *stream, const char word[]);

int StreamGetInt(GmshStream *stream);
PetscInt64 StreamGetSize(GmshStream *stream);
// A number of things that follow, which the rest of the file must have room for.
PetscInt64 StreamGetCount(GmshStream *stream);
// Likewise, from a line of text, which binary files too have.
PetscInt64 StreamGetCountLine(GmshStream *stream);
double StreamGetDouble(GmshStream *stream);
void StreamSkipDoubles(GmshStream *stream, PetscInt64 count);
