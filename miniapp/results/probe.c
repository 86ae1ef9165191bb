#include "miniapp/results/probe.h"

#include <math.h>

// Reads numbers with commas between them, up to a semicolon or the end. Gives how many, or 0 if there is anything else.
static int ReadNumbers(const char **text, double numbers[]) {
  for (int count = 1;; count++) {
    char *end;
    *text += strspn(*text, " \t\n([");
    numbers[count - 1] = strtod(*text, &end);
    if (end == *text || !isfinite(numbers[count - 1])) return 0;
    *text = end + strspn(end, " \t\n)]");
    if (**text != ',') return **text == ';' || !**text ? count : 0;
    ++*text;
  }
}

// A YAML list arrives joined by commas, so one run of numbers may hold several points.
static PetscErrorCode ParsePoints(Mesh mesh, const char text[], ProbePoints *probes) {
  const int dim = mesh->dim;
  const size_t most = strlen(text) / 2 + 1;
  double *numbers;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(most, &numbers));
  PetscCall(PetscCalloc1(most, &probes->locations));
  for (const char *next = text; *next; next += strspn(next, "; \t\n")) {
    const char *start = next;
    int count = ReadNumbers(&next, numbers);
    if (dim == 2 && count == 3 && numbers[2] == 0) count = 2;
    PetscCheck(count > 0 && count % dim == 0, mesh->comm, PETSC_ERR_USER_INPUT,
               "-probe takes points as %s, with semicolons between them, not '%.*s'", dim == 3 ? "X,Y,Z" : "X,Y",
               (int)strcspn(start, ";"), start);
    for (int i = 0; i < count; i += dim)
      PetscCall(PetscArraycpy(probes->locations[probes->count + i / dim].x, &numbers[i], dim));
    probes->count += count / dim;
  }
  PetscCall(PetscFree(numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ProbesCreate(Discretization discretization, const char text[], ProbePoints *probes) {
  Mesh mesh = discretization->space->mesh;

  PetscFunctionBeginUser;
  *probes = (ProbePoints){.discretization = discretization};
  if (!text) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ParsePoints(mesh, text, probes));
  PetscCall(LocatePoints(discretization, probes->count, probes->locations));
  for (int i = 0; i < probes->count; i++) {
    const double *x = probes->locations[i].x, *lower = mesh->lower, *upper = mesh->upper;
    PetscCheck(probes->locations[i].found, mesh->comm, PETSC_ERR_USER_INPUT,
               "-probe: no cell holds (%.9g, %.9g, %.9g); give points in the mesh's own units, in which it spans "
               "(%.6g, %.6g, %.6g) to (%.6g, %.6g, %.6g)",
               x[0], x[1], x[2], lower[0], lower[1], lower[2], upper[0], upper[1], upper[2]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ProbesDestroy(ProbePoints *probes) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(probes->locations));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WriteProbe(Space space, const char heading[], const Sample *sample, Findings *findings) {
  const int dim = space->mesh->dim;
  const bool curl = CurlewFamilyGetInfo(space->family)->map == CURLEW_COVARIANT;
  const int size = curl ? dim : space->components, derivative_size = curl ? dim * (dim - 1) / 2 : size * dim;
  double du[9];

  PetscFunctionBeginUser;
  for (int i = 0; i < derivative_size; i++) du[i] = sample->du[i / dim * 3 + i % dim];
  PetscCall(FindingsWrite(findings, "%-14s", heading));
  PetscCall(FindingsWriteNumbers(findings, "at ", dim, sample->x));
  PetscCall(FindingsWriteNumbers(findings, ": u = ", size, sample->u));
  PetscCall(FindingsWriteNumbers(findings, curl ? ", curl u = " : ", grad u = ", derivative_size, du));
  PetscCall(FindingsWrite(findings, "\n"));
  PetscCall(FindingsAppend(
      findings, "probes",
      json_pack("{so so so}", "point", JsonNumbers(dim, sample->x), "u",
                size > 1 ? JsonNumbers(size, sample->u) : JsonNumber(sample->u[0]), curl ? "curl_u" : "grad_u",
                derivative_size > 1 ? JsonNumbers(derivative_size, du) : JsonNumber(du[0]))));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SampleBlock(const ProbePoints *probes, int b, Vec local, Sample samples[]) {
  Sampler sampler;

  PetscFunctionBeginUser;
  PetscCall(SamplerCreate(probes->discretization, b, 1, 1, &sampler));
  for (int i = 0; i < probes->count; i++) {
    const Location *location = &probes->locations[i];
    if (!location->own || location->claim.block != b) continue;
    PetscCall(SamplerSetPoints(sampler, location->claim.reference));
    PetscCall(SamplerRun(sampler, (CellChoice){1, NULL, location->claim.cell}, local, &samples[i]));
  }
  PetscCall(SamplerDestroy(&sampler));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ProbesMeasure(const ProbePoints *probes, Vec local, Findings *findings) {
  Space space = probes->discretization->space;
  const int doubles = probes->count * (int)(sizeof(Sample) / sizeof(double));
  Sample *samples;

  PetscFunctionBeginUser;
  if (!probes->count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc1(probes->count, &samples));
  for (int b = 0; b < space->mesh->num_blocks; b++) PetscCall(SampleBlock(probes, b, local, samples));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, (double *)samples, doubles, MPI_DOUBLE, MPI_SUM, space->mesh->comm));
  for (int i = 0; i < probes->count; i++) {
    PetscCall(PetscArraycpy(samples[i].x, probes->locations[i].x, 3));
    PetscCall(WriteProbe(space, i ? "" : "Probe", &samples[i], findings));
  }
  PetscCall(PetscFree(samples));
  PetscFunctionReturn(PETSC_SUCCESS);
}
