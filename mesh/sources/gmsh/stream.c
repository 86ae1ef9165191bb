#include "mesh/sources/gmsh/stream.h"

#include "operators/runtime/threads.h"

enum { PAGE_BYTES = 128 };

static inline bool IsSpace(char c) {
  return (c == ' ') | ((unsigned char)(c - '\t') <= '\r' - '\t');
}

static inline bool StartsWord(const char *c) {
  return IsSpace(c[-1]) > IsSpace(c[0]);  // without a branch, so that counting is vectorised
}

// The text's first byte is on no page, since it has none before it.
static const char *GetPage(const WordIndex *index, PetscCount page) {
  return index->text + 1 + page * PAGE_BYTES;
}

static inline uint8_t CountWords(const char text[], size_t size) {
  uint8_t words = 0;

  for (size_t i = 0; i < size; i++) words += StartsWord(text + i);
  return words;
}

PetscErrorCode WordIndexCreate(const char text[], size_t size, WordIndex *index) {
  const PetscCount full = (PetscCount)((size - 1) / PAGE_BYTES);
  PetscCount *before;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(full + 2, &before));
  *index = (WordIndex){text, full + 1, before};
  before[0] = 0;
  PARALLEL_FOR(page, full) before[page + 1] = CountWords(GetPage(index, page), PAGE_BYTES);
  before[full + 1] = CountWords(GetPage(index, full), (size - 1) % PAGE_BYTES);
  for (PetscCount page = 0; page <= full; page++) before[page + 1] += before[page];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void SkipWords(GmshStream *stream, PetscCount words) {
  const WordIndex *index = stream->index;
  PetscCount page = (stream->next - GetPage(index, 0)) / PAGE_BYTES, end = index->pages;

  words += index->words_before[page] + CountWords(GetPage(index, page), stream->next - GetPage(index, page));
  stream->failed |= words >= index->words_before[end];  // a section's end is still to come
  if (stream->failed) return;
  while (end - page > 1) {
    const PetscCount middle = (page + end) / 2;

    *(index->words_before[middle] <= words ? &page : &end) = middle;
  }
  words -= index->words_before[page];
  for (stream->next = GetPage(index, page); (words -= StartsWord(stream->next)) >= 0;) stream->next++;
}

GmshStream StreamSkip(GmshStream stream, PetscInt64 records, RecordSize size) {
  if (records == 0) return stream;
  if (stream.binary) {
    stream.failed |= records * size.bytes > (size_t)(stream.end - stream.next);
    if (!stream.failed) stream.next += records * size.bytes;
  } else {
    SkipWords(&stream, records * size.words);
  }
  return stream;
}

bool StreamAccept(GmshStream *stream, const char word[]) {
  while (IsSpace(*stream->next)) stream->next++;
  if (strncmp(stream->next, word, strlen(word)) != 0) return false;
  stream->next += strlen(word);
  return true;
}

void StreamGetLine(GmshStream *stream, size_t size, char line[]) {
  size_t length = 0;

  while (stream->next < stream->end && *stream->next++ != '\n' && stream->next[-1] != '\r') {
    if (length + 1 < size) line[length++] = stream->next[-1];
  }
  while (length > 0 && IsSpace(line[length - 1])) length--;
  line[length] = 0;
}

void StreamSeek(GmshStream *stream, const char word[]) {
  const size_t length = strlen(word);

  while (stream->next < stream->end && strncmp(stream->next, word, length) != 0) stream->next++;
}

static void GetBytes(GmshStream *stream, size_t size, void *value) {
  stream->failed |= (size_t)(stream->end - stream->next) < size;
  if (stream->failed) return;
  memcpy(value, stream->next, size);
  stream->next += size;
}

static void EndNumber(GmshStream *stream, const char *end) {
  stream->failed |= end == stream->next || !IsSpace(*end);
  if (!stream->failed) stream->next = end;
}

// As strtoll, which takes several times as long for plain digits.
static int64_t ReadInteger(const char text[], char **end) {
  enum { SAFE_DIGITS = 18 };
  const char *digits = text;
  int64_t value = 0;
  int count = 0;

  while (IsSpace(*digits)) digits++;
  for (; count < SAFE_DIGITS && digits[count] >= '0' && digits[count] <= '9'; count++)
    value = 10 * value + (digits[count] - '0');
  if (count == 0 || count == SAFE_DIGITS) return strtoll(text, end, 10);
  *end = (char *)digits + count;
  return value;
}

static inline PetscInt64 GetInteger(GmshStream *stream, int bytes) {
  int64_t wide = 0;
  int32_t narrow = 0;
  char *end;

  if (!stream->binary) {
    wide = ReadInteger(stream->next, &end);
    EndNumber(stream, end);
  } else if (bytes == sizeof wide) {
    GetBytes(stream, sizeof wide, &wide);
  } else {
    GetBytes(stream, sizeof narrow, &narrow);
    wide = narrow;
  }
  return stream->failed ? 0 : wide;
}

int StreamGetInt(GmshStream *stream) {
  const PetscInt64 value = GetInteger(stream, sizeof(int32_t));

  stream->failed |= value < -INT_MAX || value > INT_MAX;
  return stream->failed ? 0 : (int)value;
}

PetscInt64 StreamGetSize(GmshStream *stream) {
  return GetInteger(stream, stream->size_bytes);
}

PetscInt64 StreamGetCount(GmshStream *stream) {
  const PetscInt64 count = StreamGetSize(stream);

  stream->failed |= count < 0 || count > stream->end - stream->next;
  return stream->failed ? 0 : count;
}

PetscInt64 StreamGetCountLine(GmshStream *stream) {
  const bool binary = stream->binary;
  char rest[1];

  stream->binary = false;
  const PetscInt64 count = StreamGetCount(stream);
  StreamGetLine(stream, sizeof rest, rest);
  stream->binary = binary;
  return count;
}

double StreamGetDouble(GmshStream *stream) {
  double value = 0;
  char *end;

  if (stream->binary) {
    GetBytes(stream, sizeof value, &value);
  } else {
    value = strtod(stream->next, &end);
    EndNumber(stream, end);
  }
  return stream->failed ? 0 : value;
}

void StreamSkipDoubles(GmshStream *stream, PetscInt64 count) {
  for (PetscInt64 i = 0; i < count && !stream->failed; i++) StreamGetDouble(stream);
}
