#include "miniapp/results/energy.h"

#include "miniapp/results/groups.h"

enum { CELLS_A_COPY = 500 };

// The operator's result before cells sum their shares. It runs the problem's own physics, which may be the user's.
static PetscErrorCode ApplyByCell(System system, Vec local, Field *products) {
  Discretization discretization = system->discretization;
  Field fields[NUM_ROLES];
  Physics physics;
  CurlewOperator op;

  PetscFunctionBeginUser;
  PetscCall(FieldCreate(discretization, FIELD_BY_FUNCTION, system->space->components, NULL, products));
  PetscCall(PetscArraycpy(fields, system->coefficients, NUM_ROLES));
  fields[ROLE_V] = fields[ROLE_DV] = *products;
  PetscCall(PhysicsCreate(discretization->backend, system->model, system->options->qfunction, &physics));
  PetscCall(PhysicsCreateOperator(discretization, &physics, fields, &op));
  PetscCall(ApplyToLocalVectors(op, local, NULL));
  PetscCall(CurlewOperatorDestroy(&op));
  PetscCall(PhysicsDestroy(&physics));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddBlock(Space space, int b, const double local[], Field products, double energies[]) {
  const CellBlock *block = &space->mesh->blocks[b];
  const FieldBlock *stored = &products->blocks[b];
  const size_t size = CurlewElementGetInfo(space->elements[b])->size, components = space->components;
  int32_t cells[CELLS_A_COPY];
  double *unknowns, *copy;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(CELLS_A_COPY * components * size, &unknowns, CELLS_A_COPY * size, &copy));
  for (PetscInt first = 0; first < block->cells; first += CELLS_A_COPY) {
    const PetscInt count = PetscMin(CELLS_A_COPY, block->cells - first);
    for (PetscInt i = 0; i < count; i++) cells[i] = (int32_t)(first + i);
    PetscCall(SpaceGatherCells(space, b, count, cells, local, unknowns));
    for (size_t c = 0; c < components; c++) {
      PetscCall(CurlewCopy(products->backend, copy, &stored->values[c * stored->entries + first * size],
                           count * size * sizeof *copy));
      for (PetscInt i = 0; i < count; i++) {
        double sum = 0;
        for (size_t n = 0; n < size; n++) sum += unknowns[(n * count + i) * components + c] * copy[i * size + n];
        energies[block->first_cell + first + i] += sum;
      }
    }
  }
  PetscCall(PetscFree2(unknowns, copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode EnergyMeasureByCell(System system, Vec local, double **energies) {
  Space space = system->space;
  const double *values;
  Field products;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(space->mesh->cells + 1, energies));
  PetscCall(ApplyByCell(system, local, &products));
  PetscCall(VecGetArrayRead(local, &values));
  for (int b = 0; b < space->mesh->num_blocks; b++) PetscCall(AddBlock(space, b, values, products, *energies));
  PetscCall(VecRestoreArrayRead(local, &values));
  PetscCall(FieldDestroy(&products));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode EnergyMeasureByRegion(System system, Vec local, Report *report) {
  Mesh mesh = system->space->mesh;
  double *energies = NULL;

  PetscFunctionBeginUser;
  for (int r = 0; r < mesh->num_regions; r++) {
    const Group *region = &mesh->regions[r];
    double energy = report->energy;
    PetscInt64 cells;
    PetscCall(GroupCountMembers(mesh, region, &cells));
    if (cells < mesh->global_cells) {
      if (!energies) PetscCall(EnergyMeasureByCell(system, local, &energies));
      energy = 0;
      for (PetscInt i = 0; i < region->count; i++) energy += energies[region->cells[i]];
      PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, mesh->comm));
      PetscCall(FindingsWrite(&report->findings, "              %.12g in %s\n", energy, LabelOf(region).text));
    }
    PetscCall(FindingsAppend(&report->findings, "regions", GroupDescribe(region, "energy", energy)));
  }
  PetscCall(PetscFree(energies));
  PetscFunctionReturn(PETSC_SUCCESS);
}
