// A restriction on its own. The glue gives `restriction_form` and TRANSPOSE.

// A thread has several loads in flight before it stores.
enum { BATCH = ON_GPU ? NODES_A_THREAD : 1, STRIDE = ON_GPU ? VECTOR_THREADS : 1 };

KERNEL(RestrictionArguments, VECTOR_THREADS) {
  const IndexForm form = restriction_form;
  const long long count = args.cells * form.nodes;
  FOR_ITEMS(item, (count + BATCH * STRIDE - 1) / (BATCH * STRIDE) * STRIDE) {
    const long long first = item / STRIDE * BATCH * STRIDE + item % STRIDE;
    for (int c = 0; c < form.components; c++) {
      real values[BATCH];
      UNROLLED(storing, 2) {
        UNROLLED(k, BATCH) {
          const unsigned long long at = first + k * STRIDE, clamped = at < count ? at : count - 1;
          const long long cell = clamped / form.nodes;
          const int node = clamped % form.nodes;
          real *own = args.cell_vector + (cell * form.components + c) * form.nodes + node;
          if (!storing)
            values[k] = TRANSPOSE ? *own : GatherNode(form, args.index, args.vector, cell, c, node);
          else if (at < count && TRANSPOSE)
            ScatterNode(form, args.index, args.vector, cell, c, node, values[k]);
          else if (at < count)
            *own = values[k];
        }
      }
    }
  }
}
