// E and its transpose, one node at a time.
#pragma once

#include "arguments.h"
#include "portable.h"

INLINE real *EntryOf(const SplitVector vector, int entry) {
  return (entry < (int)vector.split ? vector.head : vector.tail) + entry;
}

INLINE void WriteEntry(const SplitVector vector, int entry, real value) {
  const bool alone = entry >= (int)vector.first_private && entry < (int)vector.split;
  if (alone)
    vector.head[entry] = value;
  else
    AddTo(EntryOf(vector, entry), value);
}

INLINE long long StridedEntry(const IndexForm form, const IndexData index, long long cell, int component, int node) {
  return cell * index.cell_stride + component * index.component_stride +
         (form.same_in_cell ? 0 : node * index.node_stride);
}

// One product of a row of E: a coefficient and the entry that it multiplies.
typedef struct {
  bool present, negative;
  int entry;
  real magnitude;
} RowTerm;

INLINE RowTerm GetRowTerm(const IndexForm form, const IndexData index, long long cell, int component, int node, int t) {
  const long long first = cell * (form.nodes * form.terms);
  const int word = READ_ONLY(index.words + first + node * form.terms + t);
  RowTerm term;
  term.present = t == 0 || word != NO_TERM;
  term.negative = form.use_signs && word < 0;
  term.entry = (form.has_signs ? word & OFFSET_BITS : word) + component * (int)index.component_stride;
  term.magnitude = form.scaled ? READ_ONLY(index.magnitudes + first + node * form.terms + t) : 1;
  return term;
}

INLINE real TimesCoefficient(const RowTerm term, real value) {
  return term.magnitude * (term.negative ? -value : value);
}

INLINE real GatherNode(const IndexForm form, const IndexData index, const SplitVector vector, long long cell,
                       int component, int node) {
  if (!form.terms) return READ_ONLY(vector.head + StridedEntry(form, index, cell, component, node));
  real sum = -0.0;
  UNROLLED(t, form.terms) {
    const RowTerm term = GetRowTerm(form, index, cell, component, node, t);
    sum += TimesCoefficient(term, term.present ? READ_ONLY(EntryOf(vector, term.entry)) : 0);
  }
  return sum;
}

INLINE void ScatterNode(const IndexForm form, const IndexData index, const SplitVector vector, long long cell,
                        int component, int node, real value) {
  if (!form.terms) {
    real *target = vector.head + StridedEntry(form, index, cell, component, node);
    if (vector.first_private == 0)
      *target = value;
    else
      AddTo(target, value);
  }
  UNROLLED(t, form.terms) {
    const RowTerm term = GetRowTerm(form, index, cell, component, node, t);
    if (term.present) WriteEntry(vector, term.entry, TimesCoefficient(term, value));
  }
}
