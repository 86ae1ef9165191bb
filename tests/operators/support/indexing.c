#include "indexing.h"

#include "harness.h"

// The second half of the nodes come in pairs, as a tet's face unknowns do.
static void DrawPairs(int nodes, int8_t rows[][3]) {
  static const int8_t blocks[6][4] = {{1, 0, 0, 1},   {0, 1, 1, 0},   {-1, -1, 0, 1},
                                      {0, 1, -1, -1}, {1, 0, -1, -1}, {-1, -1, 1, 0}};
  for (int i = 0; i < nodes; i++) rows[i][1] = RandomBelow(2) ? 1 : -1;
  for (int i = nodes / 2; i + 1 < nodes; i += 2) {
    const int8_t *block = blocks[RandomBelow(6)];
    rows[i][1] = block[0], rows[i][2] = block[1];
    rows[i + 1][0] = block[2], rows[i + 1][1] = block[3];
  }
}

static void DrawTridiagonal(int nodes, int8_t rows[][3]) {
  for (int i = 0; i < nodes; i++)
    for (int k = 0; k < 3; k++) rows[i][k] = (int8_t)(RandomBelow(7) - 3);
  rows[0][0] = rows[nodes - 1][2] = 0;
}

Indexing *RandomIndexing(Kind kind, PetscInt cells, int nodes, int components, PetscInt unknowns, bool interleaved) {
  const PetscCount entries = (PetscCount)cells * nodes;
  const PetscInt stride = interleaved ? 1 : unknowns + 2;
  const PetscCount size = interleaved ? unknowns * components : (components - 1) * stride + unknowns;
  Indexing *indexing = Zeros(1, sizeof *indexing);

  *indexing = (Indexing){kind, {cells, nodes, components, stride, size}, .offsets = Zeros(entries, sizeof(int32_t))};
  for (PetscCount i = 0; i < entries; i++)
    indexing->offsets[i] = RandomBelow(unknowns) * (interleaved ? components : 1);
  if (kind == ORIENTED) {
    indexing->flips = Zeros(entries, sizeof(bool));
    for (PetscCount i = 0; i < entries; i++) indexing->flips[i] = RandomBelow(2);
  } else if (kind != PLAIN) {
    int8_t(*rows)[3] = Zeros(entries, sizeof *rows);
    for (PetscCount i = 0; i < entries; i += nodes) (kind == PAIRED ? DrawPairs : DrawTridiagonal)(nodes, rows + i);
    indexing->tridiagonal = (int8_t *)rows;
  }
  return indexing;
}

void DrawSkips(Indexing *indexing) {
  const PetscCount entries = (PetscCount)indexing->layout.cells * indexing->layout.nodes;
  indexing->skips = Zeros(entries, sizeof(bool));
  for (PetscCount i = 0; i < entries; i++) indexing->skips[i] = RandomBelow(3) == 0;
}

Indexing *StridedIndexing(PetscInt cells, int nodes, int components, CurlewStrides strides) {
  const PetscCount last =
      (cells - 1) * strides.cell + (components - 1) * strides.component + (nodes - 1) * strides.node;
  Indexing *indexing = Zeros(1, sizeof *indexing);
  *indexing = (Indexing){STRIDED, {cells, nodes, components, 0, cells ? last + 1 : 0}, .strides = strides};
  return indexing;
}

int GetRow(const Indexing *indexing, CurlewSigns signs, PetscInt cell, int component, int node, Entry row[3]) {
  if (indexing->kind == STRIDED) {
    const CurlewStrides strides = indexing->strides;
    row[0] = (Entry){cell * strides.cell + component * strides.component + node * strides.node, 1};
    return 1;
  }
  const PetscCount at = (PetscCount)cell * indexing->layout.nodes + node;
  const PetscCount shift = component * indexing->layout.component_stride;
  if (indexing->skips && indexing->skips[at] && signs != CURLEW_UNORIENTED) return 0;
  if (!indexing->tridiagonal || signs == CURLEW_UNORIENTED) {
    const bool flip = indexing->flips && indexing->flips[at] && signs == CURLEW_SIGNED;
    row[0] = (Entry){indexing->offsets[at] + shift, flip ? -1 : 1};
    return 1;
  }
  int count = 0;
  for (int k = 0; k < 3; k++) {
    const double value = indexing->tridiagonal[3 * at + k];
    if (value == 0) continue;
    row[count++] = (Entry){indexing->offsets[at + k - 1] + shift, signs == CURLEW_SIGNED ? value : fabs(value)};
  }
  return count;
}

CurlewRestriction CreateRestriction(CurlewBackend on, const Indexing *indexing) {
  const CurlewIndices indices = {indexing->offsets, indexing->flips, indexing->tridiagonal, indexing->skips, NULL};
  CurlewRestriction restriction;
  if (indexing->kind == STRIDED)
    OK(CurlewRestrictionCreateStrided(on, indexing->layout, &indexing->strides, &restriction));
  else
    OK(CurlewRestrictionCreate(on, indexing->layout, indices, CURLEW_HOST, CURLEW_COPY, &restriction));
  return restriction;
}
