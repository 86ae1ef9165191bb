// The layout of a VTU file with raw appended arrays, and the XML that describes it.
#pragma once

#include "mesh/mesh.h"
#include "operators/runtime/text.h"

// In the order of the file. Those before ARRAY_REGION have an entry for each point, and the rest for each cell.
typedef enum {
  ARRAY_U,
  ARRAY_DU,
  ARRAY_ERROR,
  ARRAY_POINTS,
  ARRAY_CONNECTIVITY,
  ARRAY_REGION,
  ARRAY_RANK,
  ARRAY_OFFSETS,
  ARRAY_TYPES,
  NUM_ARRAYS
} Array;

typedef struct {
  PetscInt64 points, cells;
} Extent;

// Cells share no points, since derivatives and normal components jump between them.
typedef struct {
  Mesh mesh;
  CurlewFamily family;
  int components[NUM_ARRAYS];  // 0 leaves an array out
  Extent extent;
} VtuLayout;

size_t VtuEntryBytes(const VtuLayout *layout, Array array);
// Where an array's entries start, after the header. Its length in bytes, a uint64_t, comes just before.
PetscInt64 VtuArrayStart(const VtuLayout *layout, Array array);
uint64_t VtuArrayBytes(const VtuLayout *layout, Array array);

// The texts before and after the arrays, and that of a PVTU file whose pieces are STEM_0.vtu, STEM_1.vtu, ...
PetscErrorCode VtuCreateHeader(const VtuLayout *layout, Text *file);
extern const char vtu_footer[];
PetscErrorCode VtuCreateIndex(const VtuLayout *layout, const char stem[], int pieces, Text *file);

// Whether XML can hold it: UTF-8 without control characters.
bool IsXmlText(const char text[]);
