#include "miniapp/results/piece.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "forms/sampler.h"
#include "miniapp/model/groups.h"
#include "miniapp/results/lagrange.h"
#include "operators/runtime/phases.h"
#include "operators/runtime/threads.h"

enum { POINTS_A_WRITE = 1 << 17 };

static void MakeCell(Space space, int b, LagrangeCell *cell) {
  const CellBlock *block = &space->mesh->blocks[b];
  LagrangeCellMake(block->shape, PetscMax(space->degree, block->geometry_degree), cell);
}

// Of the regions that hold a cell, the smallest says the most about it.
static PetscErrorCode MarkRegions(Mesh mesh, int32_t **numbers) {
  PetscInt64 *sizes;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->cells, numbers));
  PetscCall(PetscCalloc1(mesh->num_regions ? mesh->cells : 0, &sizes));
  for (int r = 0; r < mesh->num_regions; r++) {
    const Group *region = &mesh->regions[r];
    PetscInt64 size;
    PetscCall(GroupCountMembers(mesh, region, &size));
    PARALLEL_FOR(i, region->count) {
      const int32_t cell = region->cells[i];
      if (sizes[cell] && sizes[cell] <= size) continue;
      sizes[cell] = size;
      (*numbers)[cell] = region->number;
    }
  }
  PetscCall(PetscFree(sizes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VtuPieceCreate(System system, Vec local, VtuPiece *piece) {
  Space space = system->space;
  Mesh mesh = space->mesh;
  int *components = piece->layout.components;
  LagrangeCell cell;

  PetscFunctionBeginUser;
  *piece = (VtuPiece){.system = system, .local = local, .layout = {.mesh = mesh, .family = space->family}};
  for (Array a = 0; a < NUM_ARRAYS; a++) components[a] = 1;
  components[ARRAY_POINTS] = 3;
  components[ARRAY_U] = system->model->value_size > 1 ? 3 : 1;
  components[ARRAY_DU] = CurlewFamilyGetInfo(space->family)->map == CURLEW_IDENTITY ? 3 * space->components
                                                                                    : system->model->derivative_size;
  components[ARRAY_ERROR] = system->model->has_exact && !system->form->traits.singular ? components[ARRAY_U] : 0;
  piece->layout.extent.cells = mesh->cells;
  for (int b = 0; b < mesh->num_blocks; b++) {
    MakeCell(space, b, &cell);
    piece->layout.extent.points += (PetscInt64)cell.count * mesh->blocks[b].cells;
  }
  PetscCall(MarkRegions(mesh, &piece->regions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VtuPieceDestroy(VtuPiece *piece) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(piece->regions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Entries on their way to the file.
typedef struct {
  const VtuPiece *piece;
  int descriptor, error, rank;
  PetscInt64 header_bytes;
  LagrangeCell cell;       // of the block at hand
  const int32_t *regions;  // of the held cells
  Extent written, held;
  void *arrays[NUM_ARRAYS];
} Stream;

// Does nothing after a failure.
static void WriteAt(Stream *stream, PetscInt64 offset, const void *data, size_t bytes) {
  for (size_t done = 0; done < bytes && !stream->error;) {
    const ssize_t taken = pwrite(stream->descriptor, (const char *)data + done, bytes - done, (off_t)(offset + done));
    if (taken >= 0) done += taken;
    if (taken < 0 && errno != EINTR) stream->error = errno;
  }
}

static void WriteFrame(Stream *stream, const char header[]) {
  const VtuLayout *layout = &stream->piece->layout;
  const PetscInt64 origin = stream->header_bytes - (PetscInt64)sizeof(uint64_t);
  WriteAt(stream, 0, header, stream->header_bytes);
  for (Array a = 0; a < NUM_ARRAYS; a++) {
    const uint64_t bytes = VtuArrayBytes(layout, a);
    if (layout->components[a]) WriteAt(stream, origin + VtuArrayStart(layout, a), &bytes, sizeof bytes);
  }
  WriteAt(stream, origin + VtuArrayStart(layout, NUM_ARRAYS), vtu_footer, strlen(vtu_footer));
}

static PetscErrorCode Flush(Stream *stream) {
  const VtuLayout *layout = &stream->piece->layout;
  Model model = stream->piece->system->model;
  const int size = layout->components[ARRAY_ERROR];
  const double *u = stream->arrays[ARRAY_U];
  double *error = stream->arrays[ARRAY_ERROR];

  PetscFunctionBeginUser;
  if (size) {
    PetscCall(ExpressionEvaluate(model->graph, size, model->exact, (PetscInt)stream->held.points, 3,
                                 stream->arrays[ARRAY_POINTS], error));
  }
  PARALLEL_FOR(i, size * stream->held.points) error[i] = u[i] - error[i];
  for (Array a = 0; a < NUM_ARRAYS; a++) {
    const PetscInt64 bytes = (PetscInt64)VtuEntryBytes(layout, a);
    const PetscInt64 first = a < ARRAY_REGION ? stream->written.points : stream->written.cells;
    const PetscInt64 count = a < ARRAY_REGION ? stream->held.points : stream->held.cells;
    WriteAt(stream, stream->header_bytes + VtuArrayStart(layout, a) + first * bytes, stream->arrays[a], count * bytes);
  }
  // Only a hint: the disk starts now rather than at the end, and the cache's pages serve again.
  (void)posix_fadvise(stream->descriptor, 0, 0, POSIX_FADV_DONTNEED);
  stream->written.points += stream->held.points;
  stream->written.cells += stream->held.cells;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline void HoldPoint(const Stream *stream, Array array, PetscInt64 point, const double values[]) {
  const int size = stream->piece->layout.components[array];
  double *entry = (double *)stream->arrays[array] + point * size;
  for (int i = 0; i < 3 && i < size; i++) entry[i] = values[i];
  for (int i = 3; i < size; i++) entry[i] = values[i];
}

// VTK would give a mirrored cell a negative volume.
static void HoldCell(void *context, PetscCount c, const Sample samples[]) {
  const Stream *stream = context;
  const LagrangeCell *cell = &stream->cell;
  const PetscInt64 point = c * cell->count, first = stream->written.points + point;
  int64_t *connectivity = (int64_t *)stream->arrays[ARRAY_CONNECTIVITY] + point;
  double handedness = 0;
  for (int p = 0; p < cell->count; p++) {
    HoldPoint(stream, ARRAY_POINTS, point + p, samples[p].x);
    HoldPoint(stream, ARRAY_U, point + p, samples[p].u);
    HoldPoint(stream, ARRAY_DU, point + p, samples[p].du);
    handedness += samples[p].determinant;
  }
  for (int p = 0; p < cell->count; p++) connectivity[p] = first + cell->order[handedness < 0][p];
  ((int32_t *)stream->arrays[ARRAY_REGION])[c] = stream->regions[c];
  ((int32_t *)stream->arrays[ARRAY_RANK])[c] = stream->rank;
  ((int64_t *)stream->arrays[ARRAY_OFFSETS])[c] = first + cell->count;
  ((uint8_t *)stream->arrays[ARRAY_TYPES])[c] = cell->type;
}

static PetscErrorCode WriteBlock(Stream *stream, int b) {
  const VtuPiece *piece = stream->piece;
  Space space = piece->system->space;
  const CellBlock *block = &space->mesh->blocks[b];
  const LagrangeCell *cell = &stream->cell;
  Sampler sampler;

  PetscFunctionBeginUser;
  MakeCell(space, b, &stream->cell);
  PetscCall(SamplerCreate(piece->system->discretization, b, cell->count, block->cells, &sampler));
  PetscCall(CurlewShapeGetCell(block->shape)->tensor ? SamplerSetGrid(sampler, cell->degree + 1)
                                                     : SamplerSetPoints(sampler, cell->points));
  for (PetscInt first = 0, count; first < block->cells && !stream->error; first += count) {
    count = PetscMin(POINTS_A_WRITE / cell->count, block->cells - first);
    stream->regions = &piece->regions[block->first_cell + first];
    stream->held = (Extent){(PetscInt64)count * cell->count, count};
    CallPhase("sampling", SamplerVisit(sampler, (CellChoice){count, NULL, first}, piece->local, HoldCell, stream));
    PetscCall(Flush(stream));
  }
  PetscCall(SamplerDestroy(&sampler));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VtuPieceWrite(const VtuPiece *piece, int descriptor, bool frame, int *error) {
  const VtuLayout *layout = &piece->layout;
  Stream stream = {.piece = piece, .descriptor = descriptor, .written = piece->before};
  Text header = {0};

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(layout->mesh->comm, &stream.rank));
  PetscCall(VtuCreateHeader(layout, &header));
  stream.header_bytes = (PetscInt64)header.size;
  if (frame) WriteFrame(&stream, header.data);
  PetscCall(TextDestroy(&header));
  for (Array a = 0; a < NUM_ARRAYS; a++)
    PetscCall(PetscMalloc(POINTS_A_WRITE * VtuEntryBytes(layout, a), &stream.arrays[a]));
  for (int b = 0; b < layout->mesh->num_blocks; b++) PetscCall(WriteBlock(&stream, b));
  for (Array a = 0; a < NUM_ARRAYS; a++) PetscCall(PetscFree(stream.arrays[a]));
  *error = stream.error;
  PetscFunctionReturn(PETSC_SUCCESS);
}
