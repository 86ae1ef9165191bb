// Each entry of A x is held to a tolerance of its own, so that a region with small coefficients counts like the rest.
#include "miniapp/system/linearity.h"

#include <float.h>
#include <math.h>

#include "forms/binding.h"
#include "forms/gather.h"
#include "miniapp/model/groups.h"
#include "operators/runtime/vectors.h"

// Fields are scaled by powers of two, which round nothing, up to about 1e30 and down to its inverse.
enum { WIDEST_EXPONENT = 100, LEAST_SCALES = 8, MOST_SCALES = 100, UNKNOWNS_TO_SPEND = 1000000 };

enum { X, AX, TOLERANCE, INPUT, OUTPUT, NUM_VECTORS };

typedef struct {
  Discretization discretization;
  Space space;
  CurlewOperator op;
  const char *file;
  Vec vectors[NUM_VECTORS];
} Trial;

// Marks the cells whose unknowns all have a defect if there are any, since their neighbours share some; else those that
// have one at all.
static PetscErrorCode FlagCells(const Trial *trial, bool flagged[]) {
  Space space = trial->space;
  Mesh mesh = space->mesh;
  double *shares, most = 0;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(mesh->cells, &shares));
  for (int b = 0; b < mesh->num_blocks; b++) {
    const CellBlock *block = &mesh->blocks[b];
    const size_t size = (size_t)CurlewElementGetInfo(space->elements[b])->size * space->components;
    double *unknowns, *share = &shares[block->first_cell];
    PetscCall(PetscMalloc1(block->cells * size, &unknowns));
    PetscCall(GatherBlock(trial->discretization, b, trial->vectors[OUTPUT], unknowns));
    for (PetscInt c = 0; c < block->cells; c++) {
      for (size_t i = 0; i < size; i++) share[c] += !(fabs(unknowns[c * size + i]) <= 1);
      share[c] /= (double)size;
      most = fmax(most, share[c]);
    }
    PetscCall(PetscFree(unknowns));
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_DOUBLE, MPI_MAX, mesh->comm));
  for (PetscInt c = 0; c < mesh->cells; c++) flagged[c] = shares[c] == most;
  PetscCall(PetscFree(shares));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Refuse(const Trial *trial, const char finding[]) {
  Mesh mesh = trial->space->mesh;
  bool *flagged;
  Label place;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(mesh->cells, &flagged));
  PetscCall(FlagCells(trial, flagged));
  PetscCall(RegionsLocate(mesh, flagged, &place));
  PetscCall(PetscFree(flagged));
  SETERRQ(mesh->comm, PETSC_ERR_USER_INPUT, "%s: the outputs must be linear in u and its derivative, but in %s %s",
          trial->file, place.text, finding);
}

// OUTPUT should be zero. It is left in units of the tolerance.
static PetscErrorCode Judge(const Trial *trial, const char finding[]) {
  Vec defects = trial->vectors[OUTPUT];
  double largest, sum;

  PetscFunctionBeginUser;
  PetscCall(VecPointwiseDivide(defects, defects, trial->vectors[TOLERANCE]));
  PetscCall(VecNorm(defects, NORM_INFINITY, &largest));
  PetscCall(VecNorm(defects, NORM_1, &sum));  // which keeps a NaN
  int fails = largest > 1 || !isfinite(sum);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &fails, 1, MPI_INT, MPI_MAX, trial->space->mesh->comm));
  if (fails) PetscCall(Refuse(trial, finding));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TryZero(const Trial *trial) {
  const Vec *v = trial->vectors;

  PetscFunctionBeginUser;
  PetscCall(VecSet(v[TOLERANCE], DBL_MIN));
  PetscCall(ApplyToLocalVectors(trial->op, v[INPUT], v[OUTPUT]));
  PetscCall(Judge(trial, "they are not 0 for u = 0; give a source term with -source, and keep all factors finite"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define NO_FIELD_IN_FACTORS "; Curlew solves only linear problems, so let no factor depend on the field"

// Leaves a second random field in INPUT and its product in OUTPUT. One product alone may be near zero by chance.
static PetscErrorCode ChooseFields(const Trial *trial) {
  const Vec *v = trial->vectors;

  PetscFunctionBeginUser;
  PetscCall(VectorFillWithNoise(v[X], 0));
  PetscCall(VectorFillWithNoise(v[INPUT], 1));
  PetscCall(ApplyToLocalVectors(trial->op, v[X], v[AX]));
  PetscCall(ApplyToLocalVectors(trial->op, v[INPUT], v[OUTPUT]));
  PetscCall(VecPointwiseMaxAbs(v[TOLERANCE], v[AX], v[OUTPUT]));
  PetscCall(VecScale(v[TOLERANCE], 1e-8));
  PetscCall(VecShift(v[TOLERANCE], DBL_MIN));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A sum rounds, and an entry that is zero in theory holds nothing but that. So this has a floor under its tolerance.
static PetscErrorCode TrySum(const Trial *trial) {
  const Vec *v = trial->vectors;
  double largest;
  Vec product;

  PetscFunctionBeginUser;
  PetscCall(VecDuplicate(v[X], &product));
  PetscCall(VecAXPY(v[INPUT], 1, v[X]));
  PetscCall(ApplyToLocalVectors(trial->op, v[INPUT], product));
  PetscCall(VecAXPBYPCZ(v[OUTPUT], 1, -1, 1, v[AX], product));
  PetscCall(VecNorm(v[AX], NORM_INFINITY, &largest));
  PetscCall(VecCopy(v[TOLERANCE], product));
  PetscCall(VecShift(v[TOLERANCE], isfinite(largest) ? 1e-12 * largest : 0));
  PetscCall(Judge(trial, "those of a sum of two fields are not the sum of theirs" NO_FIELD_IN_FACTORS));
  PetscCall(VecCopy(product, v[TOLERANCE]));
  PetscCall(VecDestroy(&product));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A small problem can afford closer scales.
static PetscErrorCode TryScales(const Trial *trial) {
  const int count = (int)PetscClipInterval(UNKNOWNS_TO_SPEND / trial->space->global_size, LEAST_SCALES, MOST_SCALES);
  const Vec *v = trial->vectors;

  PetscFunctionBeginUser;
  for (int i = 0; i < count; i++) {
    const double scale = ldexp(i % 2 ? -1 : 1, WIDEST_EXPONENT - 2 * WIDEST_EXPONENT * i / (count - 1));
    PetscCall(VecAXPBY(v[INPUT], scale, 0, v[X]));
    PetscCall(ApplyToLocalVectors(trial->op, v[INPUT], v[OUTPUT]));
    PetscCall(VecAXPBY(v[OUTPUT], -1, 1 / scale, v[AX]));
    PetscCall(Judge(trial, "they do not grow in proportion to the field at every size" NO_FIELD_IN_FACTORS));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LinearityCheck(Form form, const char file[]) {
  Trial trial = {form->discretization, form->space, .file = file};

  PetscFunctionBeginUser;
  PetscCall(FormGetOperator(form, &trial.op));
  for (int i = 0; i < NUM_VECTORS; i++) PetscCall(CurlewFormCreateLocalVector(form, &trial.vectors[i]));
  PetscCall(ShareLocalProducts(trial.op, form->space->mesh->comm));
  PetscCall(TryZero(&trial));
  PetscCall(ChooseFields(&trial));
  PetscCall(TrySum(&trial));
  PetscCall(TryScales(&trial));
  for (int i = 0; i < NUM_VECTORS; i++) PetscCall(VecDestroy(&trial.vectors[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
