#include "solvers/cycle/repeat.h"

#include "parallel/stored.h"

enum { MATS_OF_LEVEL = 4 };

static void ListMats(CurlewLevel *level, Mat *mats[MATS_OF_LEVEL]) {
  mats[0] = &level->smoother.matrix;
  mats[1] = &level->prolongation;
  mats[2] = level->gradient ? &level->gradient : NULL;
  mats[3] = level->gradient ? &level->potentials.matrix : NULL;
}

static bool HasExtras(CurlewSmoother smoother) {
  return smoother.patches || smoother.model_inverse;
}

static PetscErrorCode IsSmall(CurlewLevel level, PetscInt most_entries, bool *small) {
  Mat *mats[MATS_OF_LEVEL];
  Sparse sparse = NULL;

  PetscFunctionBeginUser;
  *small = !HasExtras(level.smoother) && !(level.gradient && HasExtras(level.potentials));
  ListMats(&level, mats);
  for (int m = MATS_OF_LEVEL - 1; m >= 0 && *small; m--) {
    if (mats[m]) PetscCall(GetStored(*mats[m], &sparse, NULL));
    *small = !mats[m] || sparse;
  }
  if (!*small) PetscFunctionReturn(PETSC_SUCCESS);
  PetscInt64 entries = sparse->local.csr.entries;
  PetscCallMPI(MPIU_Allreduce(MPI_IN_PLACE, &entries, 1, MPIU_INT64, MPI_SUM, SparseComm(sparse)));
  *small = entries <= most_entries && sparse->rows->N <= MOST_SUMMED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReplaceByCopy(Mat *mat) {
  Sparse sparse, transpose, whole;

  PetscFunctionBeginUser;
  PetscCall(GetStored(*mat, &sparse, &transpose));
  PetscCall(SparseCreateWhole(sparse, &whole));
  PetscCall(transpose ? CreateStoredTransfer(&whole, mat) : CreateStored(&whole, mat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A product with so many entries takes about as long as an exchange. A loopback stands for a rank and its neighbours.
static PetscErrorCode ChooseMostEntries(Transport transport, const char prefix[], PetscInt *most_entries) {
  *most_entries = (OnGpu(transport->backend) ? 1 << 21 : 1 << 15) / (transport->info.loopback.neighbours + 1);
  return PetscOptionsGetInt(NULL, prefix, "-pc_curlewmg_repeat", most_entries, NULL);
}

// The finest level is never repeated, since its passes read and write the caller's vectors.
static PetscErrorCode FindRepetition(Transport transport, const CurlewCycle *cycle, const char prefix[],
                                     Repetition *repetition) {
  PetscInt most_entries;
  Sparse first = NULL;
  bool small = true;

  PetscFunctionBeginUser;
  *repetition = (Repetition){.level = cycle->num_levels + 1};
  if (transport && cycle->coarse_inverse) PetscCall(GetStored(cycle->coarse_inverse, &first, NULL));
  if (!first || first->rows->N > MOST_SUMMED) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ChooseMostEntries(transport, prefix, &most_entries));
  for (repetition->level = cycle->num_levels; repetition->level > 1; repetition->level--) {
    const CurlewLevel *above = &cycle->levels[repetition->level - 1];
    PetscCall(IsSmall(*above, most_entries, &small));
    if (!small) break;
    PetscCall(GetStored(above->smoother.matrix, &first, NULL));
  }
  repetition->first = first->rows->rstart;
  repetition->owned = first->rows->n;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RepeatLevels(Transport transport, const CurlewCycle *cycle, const char prefix[], CurlewCycle *repeated,
                            Repetition *repetition) {
  Mat *mats[MATS_OF_LEVEL];
  CurlewLevel *levels;

  PetscFunctionBeginUser;
  PetscCall(FindRepetition(transport, cycle, prefix, repetition));
  PetscCall(PetscMalloc1(cycle->num_levels, &levels));
  PetscCall(PetscArraycpy(levels, cycle->levels, cycle->num_levels));
  *repeated = *cycle;
  repeated->levels = levels;
  for (int l = repetition->level; l < cycle->num_levels; l++) {
    ListMats(&levels[l], mats);
    for (int m = 0; m < MATS_OF_LEVEL && mats[m]; m++) PetscCall(ReplaceByCopy(mats[m]));
  }
  if (repetition->level <= cycle->num_levels) PetscCall(ReplaceByCopy(&repeated->coarse_inverse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RepeatedLevelsDestroy(Repetition repetition, CurlewCycle *repeated) {
  CurlewLevel *levels = (CurlewLevel *)repeated->levels;
  Mat *mats[MATS_OF_LEVEL];

  PetscFunctionBeginUser;
  for (int l = repetition.level; l < repeated->num_levels; l++) {
    ListMats(&levels[l], mats);
    for (int m = 0; m < MATS_OF_LEVEL && mats[m]; m++) PetscCall(MatDestroy(mats[m]));
  }
  if (repetition.level <= repeated->num_levels) PetscCall(MatDestroy(&repeated->coarse_inverse));
  PetscCall(PetscFree(levels));
  PetscFunctionReturn(PETSC_SUCCESS);
}
