// Restrictions: their arrays, and how kernels address them.
#include "objects/restriction.h"

static size_t ArrayBytes(const CurlewLayout *layout, int array) {
  static const size_t node_bytes[INDEX_ARRAYS] = {sizeof(int32_t), sizeof(bool), 3 * sizeof(int8_t), sizeof(bool)};
  if (array == MASKS) return layout->cells * sizeof(uint16_t);
  return (size_t)layout->cells * layout->nodes * node_bytes[array];
}

static PetscErrorCode CheckLayout(const CurlewLayout *layout) {
  PetscFunctionBeginUser;
  PetscCheck(layout->cells >= 0 && (PetscCount)layout->cells < INT32_MAX / 2 && layout->nodes > 0 &&
                 layout->components > 0 && layout->vector_size >= 0,
             PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "A restriction needs 0 to 2^30 cells, at least one node and component, and a vector size of 0 or more");
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The position of the first offset that reaches outside the vector, or -1.
static PetscCount FindBadOffset(const CurlewLayout *layout, const int32_t offsets[]) {
  const PetscCount reach = (PetscCount)(layout->components - 1) * layout->component_stride;
  for (PetscCount i = 0; i < (PetscCount)layout->cells * layout->nodes; i++)
    if (offsets[i] < 0 || offsets[i] + reach >= layout->vector_size) return i;
  return -1;
}

static IndexForm FindForm(CurlewRestriction restriction) {
  const CurlewLayout *layout = &restriction->layout;
  const bool *skips = restriction->arrays[SKIPS].host, mixes = restriction->arrays[TRIDIAGONAL].host;
  const int has_signs = HasIrregularRows(restriction) || restriction->arrays[FLIPS].host;
  IndexForm form = {.nodes = layout->nodes,
                    .components = layout->components,
                    .terms = 1,
                    .has_signs = has_signs,
                    .use_signs = has_signs,
                    .has_gaps = skips && memchr(skips, true, ArrayBytes(layout, SKIPS))};

  for (PetscCount cell = 0; mixes && cell < layout->cells; cell++)
    for (int node = 0; node < layout->nodes; node++) {
      int mix[MAX_TERMS];
      const int count = RestrictionGetMix(restriction, cell, node, mix);
      form.has_gaps |= count == 0;
      form.terms = PetscMax(form.terms, count);
      form.scaled |= (abs(mix[0]) | abs(mix[1]) | abs(mix[2])) > 1;
    }
  return form;
}

static PetscErrorCode AdoptArray(CurlewBackend backend, const void *given, size_t bytes, CurlewMemory memory,
                                 CurlewOwnership ownership, MirroredArray *array) {
  const PetscBool on_device = memory == CURLEW_DEVICE && OnGpu(backend);

  PetscFunctionBeginUser;
  if (!given) PetscFunctionReturn(PETSC_SUCCESS);
  if (on_device && ownership != CURLEW_COPY) array->device = (void *)given;
  array->owns_host = on_device || ownership == CURLEW_COPY;
  if (array->owns_host) {
    PetscCall(PetscMalloc(bytes, &array->host));
    PetscCall(CurlewCopy(backend, array->host, given, bytes));
  } else {
    array->host = (void *)given;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewRestrictionCreate(CurlewBackend backend, CurlewLayout layout, CurlewIndices indices,
                                       CurlewMemory memory, CurlewOwnership ownership, CurlewRestriction *handle) {
  const void *given[INDEX_ARRAYS] = {indices.offsets, indices.flips, indices.tridiagonal, indices.skips, indices.masks};
  CurlewRestriction restriction;

  PetscFunctionBeginUser;
  PetscCall(CheckLayout(&layout));
  PetscCheck(layout.vector_size < INT32_MAX && (layout.components == 1 || layout.component_stride >= 0),
             PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Offsets reach only vectors below 2^31 entries, with a component stride of 0 or more");
  PetscCheck(indices.offsets || !layout.cells, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The offsets are missing");
  PetscCheck(!indices.flips || !indices.tridiagonal, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
             "A restriction has flips or a tridiagonal, not both");
  PetscCall(PetscNew(&restriction));
  *restriction = (struct CurlewRestriction){.references = 1, .backend = backend, .layout = layout};
  for (int a = 0; a < INDEX_ARRAYS; a++)
    PetscCall(AdoptArray(backend, given[a], ArrayBytes(&layout, a), memory, ownership, &restriction->arrays[a]));

  const int32_t *offsets = restriction->arrays[OFFSETS].host;
  const PetscCount bad = offsets ? FindBadOffset(&layout, offsets) : -1;
  if (bad >= 0) {
    const int offset = offsets[bad];
    PetscCall(CurlewRestrictionDestroy(&restriction));
    SETERRQ(PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
            "Offset %d, of node %d of cell %" PetscCount_FMT ", reaches outside a vector of %" PetscCount_FMT
            " entries",
            offset, (int)(bad % layout.nodes), bad / layout.nodes, layout.vector_size);
  }
  for (int a = 0; a < INDEX_ARRAYS && ownership == CURLEW_OWN; a++) {
    restriction->arrays[a].owns_host = PETSC_TRUE;
    restriction->arrays[a].owns_device = restriction->arrays[a].device != NULL;
  }
  restriction->form = FindForm(restriction);
  *handle = restriction;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewRestrictionCreateOnOffsets(CurlewRestriction source, CurlewIndices indices,
                                                CurlewRestriction *handle) {
  const void *given[INDEX_ARRAYS] = {NULL, indices.flips, indices.tridiagonal, indices.skips, indices.masks};

  PetscFunctionBeginUser;
  PetscCheck(source->form.terms && !indices.offsets && !(indices.flips && indices.tridiagonal), PETSC_COMM_SELF,
             PETSC_ERR_ARG_INCOMP, "The offsets must come from the source alone, with flips or a tridiagonal at most");
  PetscCall(PetscNew(handle));
  CurlewRestriction restriction = *handle;
  *restriction = (struct CurlewRestriction){
      .references = 1, .backend = source->backend, .layout = source->layout, .offsets_source = source};
  source->references++;
  for (int a = 0; a < INDEX_ARRAYS; a++)
    restriction->arrays[a] = (MirroredArray){(void *)given[a], NULL, PETSC_TRUE, PETSC_FALSE};
  restriction->arrays[OFFSETS] = (MirroredArray){.host = source->arrays[OFFSETS].host};
  restriction->form = FindForm(restriction);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewRestrictionCreateStrided(CurlewBackend backend, CurlewLayout layout, const CurlewStrides *strides,
                                              CurlewRestriction *restriction) {
  const CurlewStrides own = {(PetscCount)layout.components * layout.nodes, layout.nodes, 1};

  PetscFunctionBeginUser;
  PetscCall(CheckLayout(&layout));
  if (!strides) strides = &own;
  const PetscCount last = (layout.cells - 1) * strides->cell + (layout.components - 1) * strides->component +
                          (layout.nodes - 1) * strides->node;
  PetscCheck(strides->cell >= 0 && strides->component >= 0 && strides->node >= 0 &&
                 (!layout.cells || last < layout.vector_size),
             PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The strides reach outside a vector of %" PetscCount_FMT " entries", layout.vector_size);
  PetscCall(PetscNew(restriction));
  **restriction = (struct CurlewRestriction){
      .references = 1,
      .backend = backend,
      .layout = layout,
      .strides = *strides,
      .form = {.nodes = layout.nodes, .components = layout.components, .same_in_cell = strides->node == 0}};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode OwnerSumDestroy(CurlewBackend backend, OwnerSumArguments *sum) {
  PetscFunctionBeginUser;
  PetscCall(CurlewFree(backend, &sum->entries));
  PetscCall(CurlewFree(backend, &sum->starts));
  PetscCall(CurlewFree(backend, &sum->words));
  PetscCall(CurlewFree(backend, &sum->magnitudes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewRestrictionDestroy(CurlewRestriction *handle) {
  CurlewRestriction restriction = *handle;

  PetscFunctionBeginUser;
  ReleaseOrReturn(handle, restriction);
  CurlewBackend backend = restriction->backend;
  for (MirroredArray *array = restriction->arrays; array < restriction->arrays + INDEX_ARRAYS; array++) {
    if (array->owns_host) PetscCall(PetscFree(array->host));
    if (array->owns_device) PetscCall(CurlewFree(backend, &array->device));
  }
  PetscCall(CurlewFree(backend, &restriction->packed.words));
  PetscCall(CurlewFree(backend, &restriction->packed.magnitudes));
  for (int i = 0; i < 2; i++) PetscCall(OwnerSumDestroy(backend, &restriction->owner_sums[i]));
  PetscCall(CurlewRestrictionDestroy(&restriction->offsets_source));
  PetscCall(PetscFree(restriction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const CurlewLayout *CurlewRestrictionGetLayout(CurlewRestriction restriction) {
  return &restriction->layout;
}

PetscErrorCode CurlewRestrictionGetStrides(CurlewRestriction restriction, CurlewStrides *strides) {
  PetscFunctionBeginUser;
  PetscCheck(!restriction->form.terms, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "The restriction is not strided");
  *strides = restriction->strides;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RestrictionGetArray(CurlewRestriction restriction, int a, CurlewMemory memory, void *result) {
  MirroredArray *array = &restriction->arrays[a];
  const PetscBool on_device = memory == CURLEW_DEVICE && OnGpu(restriction->backend);

  PetscFunctionBeginUser;
  if (on_device && array->host && !array->device) {
    PetscCall(Upload(restriction->backend, array->host, ArrayBytes(&restriction->layout, a), &array->device));
    array->owns_device = PETSC_TRUE;
  }
  *(void **)result = on_device ? array->device : array->host;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewRestrictionGetIndices(CurlewRestriction restriction, CurlewMemory memory, CurlewIndices *indices) {
  PetscFunctionBeginUser;
  PetscCheck(restriction->form.terms, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "A strided restriction has no offsets");
  PetscCall(RestrictionGetArray(restriction, OFFSETS, memory, &indices->offsets));
  PetscCall(RestrictionGetArray(restriction, FLIPS, memory, &indices->flips));
  PetscCall(RestrictionGetArray(restriction, TRIDIAGONAL, memory, &indices->tridiagonal));
  PetscCall(RestrictionGetArray(restriction, SKIPS, memory, &indices->skips));
  PetscCall(RestrictionGetArray(restriction, MASKS, memory, &indices->masks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

IndexForm RestrictionGetForm(CurlewRestriction restriction, CurlewSigns signs) {
  IndexForm form = restriction->form;
  if (form.terms && signs == CURLEW_UNORIENTED)
    return (IndexForm){.nodes = form.nodes, .components = form.components, .terms = 1};
  form.use_signs &= signs == CURLEW_SIGNED;
  return form;
}

PetscErrorCode RestrictionGetData(CurlewRestriction restriction, CurlewSigns signs, IndexData *data) {
  const IndexForm form = RestrictionGetForm(restriction, signs);

  PetscFunctionBeginUser;
  if (form.has_signs && !restriction->packed.words) PetscCall(RestrictionPack(restriction));
  *data = (IndexData){restriction->packed.words, restriction->packed.magnitudes, restriction->strides.cell,
                      RestrictionComponentStride(restriction), restriction->strides.node};
  if (!form.has_signs) PetscCall(RestrictionGetArray(restriction, OFFSETS, CURLEW_DEVICE, &data->words));
  PetscFunctionReturn(PETSC_SUCCESS);
}

IndexForm CellVectorForm(CurlewRestriction restriction) {
  return (IndexForm){.nodes = restriction->layout.nodes, .components = restriction->layout.components};
}

IndexData CellVectorData(CurlewRestriction restriction) {
  const long long nodes = restriction->layout.nodes;
  return (IndexData){NULL, NULL, restriction->layout.components * nodes, nodes, 1};
}

PetscErrorCode PrintIndexForm(Text *source, IndexForm form) {
  return TextPrint(source,
                   "{.nodes = %d, .components = %d, .terms = %d, .has_signs = %d, .use_signs = %d, .scaled = %d, "
                   ".same_in_cell = %d, .has_gaps = %d, .single = %d}",
                   form.nodes, form.components, form.terms, form.has_signs, form.use_signs, form.scaled,
                   form.same_in_cell, form.has_gaps, form.single);
}
