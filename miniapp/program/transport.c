#include "miniapp/program/transport.h"

PetscErrorCode TransportChoose(MPI_Comm comm, CurlewBackend backend, const Options *options) {
  PetscInt kind;

  PetscFunctionBeginUser;
  PetscCall(PetscEListFind(CURLEW_NUM_TRANSPORTS, CurlewTransportNames, options->transport, &kind, NULL));
  PetscCall(CurlewBackendSetTransport(backend, comm, (CurlewTransport)kind,
                                      (CurlewLoopback){options->loopback, options->loopback_merged}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DescribeRace(const CurlewTransportInfo *info, Findings *findings, json_t *race) {
  PetscFunctionBeginUser;
  for (int kind = 0; kind < CURLEW_NUM_TRANSPORTS; kind++) {
    const double seconds = info->round_seconds[kind];
    if (seconds == 0) continue;
    PetscCall(FindingsWrite(findings, "%s %s %.0f us",
                            json_object_size(race) ? "," : "              a trial round took",
                            CurlewTransportNames[kind], 1e6 * seconds));
    PetscCheck(!json_object_set_new(race, CurlewTransportNames[kind], json_real(seconds)), PETSC_COMM_SELF,
               PETSC_ERR_LIB, "Jansson could not list a transport");
  }
  if (json_object_size(race)) PetscCall(FindingsWrite(findings, "\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TransportDescribe(MPI_Comm comm, CurlewBackend backend, Findings *findings) {
  const CurlewTransportInfo *info;

  PetscFunctionBeginUser;
  PetscCall(CurlewBackendGetTransport(backend, comm, &info));
  if (!info) PetscFunctionReturn(PETSC_SUCCESS);
  const int neighbours = info->loopback.neighbours;
  const CurlewTraffic traffic = info->iteration;
  json_t *race = json_object();
  PetscCall(
      FindingsSet(findings, "transport",
                  json_pack("{ss si sI sI sI so}", "name", CurlewTransportNames[info->kind], "loopback", neighbours,
                            "exchanges", (json_int_t)traffic.exchanges, "bytes", (json_int_t)traffic.bytes,
                            "reductions", (json_int_t)traffic.reductions, "round_seconds", race)));
  PetscCall(FindingsWrite(findings, "Transport     %s", CurlewTransportNames[info->kind]));
  if (neighbours)
    PetscCall(FindingsWrite(findings, ", in a loopback with %d neighbour%s", neighbours, neighbours > 1 ? "s" : ""));
  if (info->loopback.merged) PetscCall(FindingsWrite(findings, " in one message"));
  if (traffic.reductions)
    PetscCall(FindingsWrite(findings, "; %" PetscInt64_FMT " exchanges and %" PetscInt64_FMT " reductions an iteration",
                            traffic.exchanges, traffic.reductions));
  PetscCall(FindingsWrite(findings, "\n"));
  PetscCall(DescribeRace(info, findings, race));
  PetscFunctionReturn(PETSC_SUCCESS);
}
