#include "mesh/sources/gmsh/stream.h"

#include <ctype.h>

bool StreamAccept(GmshStream *stream, const char word[]) {
  while (isspace((unsigned char)*stream->next)) stream->next++;
  if (strncmp(stream->next, word, strlen(word)) != 0) return false;
  stream->next += strlen(word);
  return true;
}

void StreamGetLine(GmshStream *stream, size_t size, char line[]) {
  size_t length = 0;

  while (stream->next < stream->end && *stream->next++ != '\n' && stream->next[-1] != '\r') {
    if (length + 1 < size) line[length++] = stream->next[-1];
  }
  while (length > 0 && isspace((unsigned char)line[length - 1])) length--;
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
  stream->failed |= end == stream->next || !isspace((unsigned char)*end);
  if (!stream->failed) stream->next = end;
}

static PetscInt64 GetInteger(GmshStream *stream, int bytes) {
  int64_t wide = 0;
  int32_t narrow = 0;
  char *end;

  if (!stream->binary) {
    wide = strtoll(stream->next, &end, 10);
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
