// Words and numbers from a file in memory. A read that fails gives zero and sets `failed`, so that a caller may check
// once for a whole record.
#pragma once

#include <petscsys.h>

// Finds any word of a text quickly, so that threads can start in the middle of a section.
typedef struct {
  const char *text;
  PetscCount pages, *words_before;  // by page, and last of all; for PetscFree
} WordIndex;

typedef struct {
  const char *next, *end;  // there is a zero at the end
  bool binary, failed;
  int size_bytes;          // of a count or a tag in binary
  const WordIndex *index;  // unless the file is binary
} GmshStream;

PetscErrorCode WordIndexCreate(const char text[], size_t size, WordIndex *index);

// In a text file, and in a binary one.
typedef struct {
  int words;
  size_t bytes;
} RecordSize;

// Passes over records without reading them.
GmshStream StreamSkip(GmshStream stream, PetscInt64 records, RecordSize size);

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
