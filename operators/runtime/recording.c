#include "runtime/recording.h"

#if PetscDefined(HAVE_CUDA) && defined(CURLEW_HAVE_TOOLKIT)
#define HAS_GRAPHS 1
#include "runtime/call_cuda.h"
#else
#define HAS_GRAPHS 0
#endif

// PETSc's stream is usually CUDA's default one, which cannot be recorded.
PetscErrorCode RecordingCreate(PETSC_UNUSED CurlewBackend backend, PETSC_UNUSED PetscErrorCode (*work)(void *),
                               PETSC_UNUSED void *context, Recording *recording) {
  PetscFunctionBeginUser;
  *recording = NULL;
#if HAS_GRAPHS
  if (!OnGpu(backend)) PetscFunctionReturn(PETSC_SUCCESS);
  cudaStream_t usual = backend->stream, own;
  cudaGraph_t graph;
  CallCuda(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
  CallCuda(cudaStreamBeginCapture(own, cudaStreamCaptureModeRelaxed));
  backend->stream = own;
  const PetscErrorCode status = work(context);
  backend->stream = usual;
  PetscCall(status);
  CallCuda(cudaStreamEndCapture(own, &graph));
  CallCuda(cudaGraphInstantiate((cudaGraphExec_t *)recording, graph, 0));
  CallCuda(cudaGraphUpload((cudaGraphExec_t)*recording, usual));
  CallCuda(cudaGraphDestroy(graph));
  CallCuda(cudaStreamDestroy(own));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RecordingPlay(PETSC_UNUSED CurlewBackend backend, PETSC_UNUSED Recording recording) {
  PetscFunctionBeginUser;
#if HAS_GRAPHS
  CallCuda(cudaGraphLaunch((cudaGraphExec_t)recording, backend->stream));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RecordingDestroy(Recording *recording) {
  PetscFunctionBeginUser;
#if HAS_GRAPHS
  if (*recording) CallCuda(cudaGraphExecDestroy((cudaGraphExec_t)*recording));
#endif
  *recording = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}
