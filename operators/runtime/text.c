#include "runtime/text.h"

#include <stdarg.h>

static PetscErrorCode Reserve(Text *text, size_t count) {
  if (text->size + count < text->capacity) return PETSC_SUCCESS;
  const size_t capacity = 2 * (text->size + count) + 64;
  char *data = realloc(text->data, capacity);
  if (!data) return PETSC_ERR_MEM;
  *text = (Text){data, text->size, capacity};
  return PETSC_SUCCESS;
}

PetscErrorCode TextAppend(Text *text, const void *bytes, size_t count) {
  PassError(Reserve(text, count));
  if (count) memcpy(text->data + text->size, bytes, count);
  text->size += count;
  text->data[text->size] = '\0';
  return PETSC_SUCCESS;
}

PetscErrorCode TextPrint(Text *text, const char format[], ...) {
  va_list arguments;

  va_start(arguments, format);
  const int count = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  if (count < 0) return PETSC_ERR_MEM;
  PassError(Reserve(text, (size_t)count));
  va_start(arguments, format);
  text->size += (size_t)vsnprintf(text->data + text->size, (size_t)count + 1, format, arguments);
  va_end(arguments);
  return PETSC_SUCCESS;
}

PetscErrorCode TextAppendStream(Text *text, FILE *stream) {
  char chunk[16384];
  size_t count;

  do {
    count = fread(chunk, 1, sizeof chunk, stream);
    PassError(TextAppend(text, chunk, count));
  } while (count == sizeof chunk);
  return PETSC_SUCCESS;
}

PetscErrorCode TextReadFile(Text *text, const char path[]) {
  FILE *file = fopen(path, "rbe");

  if (!file) return PETSC_SUCCESS;
  const PetscErrorCode status = TextAppendStream(text, file);
  const bool read = !ferror(file);
  if (fclose(file) != 0 || !read) PassError(TextDestroy(text));
  return status;
}

PetscBool TextWriteAndClose(const Text *text, FILE *stream) {
  if (!stream) return PETSC_FALSE;
  const bool whole = fwrite(text->data, 1, text->size, stream) == text->size;
  return fclose(stream) == 0 && whole;
}

PetscErrorCode TextDestroy(Text *text) {
  free(text->data);
  *text = (Text){0};
  return PETSC_SUCCESS;
}

static uint64_t Absorb(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

// Eight bytes at a time. Each step is one-to-one, so a change within one word always shows.
uint64_t HashBytes(const void *bytes, size_t count) {
  uint64_t hash = count, word;
  size_t done = 0;

  for (; done + sizeof word <= count; done += sizeof word) {
    memcpy(&word, (const char *)bytes + done, sizeof word);
    hash = Absorb(hash, word);
  }
  for (; done < count; done++) hash = Absorb(hash, ((const unsigned char *)bytes)[done]);
  return hash;
}
