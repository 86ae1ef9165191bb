// E and its transpose, one node at a time.
#pragma once

#include "arguments.h"
#include "portable.h"

INLINE void *PartWith(const SplitVector vector, int entry) {
  return entry < (int)vector.split ? vector.head : vector.tail;
}

INLINE real Load(const IndexForm form, const void *array, long long entry) {
  return form.single ? (real)READ_ONLY((const float *)array + entry) : (real)READ_ONLY((const double *)array + entry);
}

INLINE void Write(const IndexForm form, void *array, long long entry, bool alone, real value) {
  if (form.single && alone) ((float *)array)[entry] = value;
  if (form.single && !alone) ADD_TO((float *)array + entry, (float)value);
  if (!form.single && alone) ((double *)array)[entry] = value;
  if (!form.single && !alone) ADD_TO((double *)array + entry, (double)value);
}

INLINE void WriteEntry(const IndexForm form, const SplitVector vector, int entry, real value) {
  Write(form, PartWith(vector, entry), entry, entry >= (int)vector.first_private && entry < (int)vector.split, value);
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
  term.present = (t == 0 && !form.has_gaps) || word != NO_TERM;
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
  if (!form.terms) return Load(form, vector.head, StridedEntry(form, index, cell, component, node));
  real sum = -0.0;
  UNROLLED(t, form.terms) {
    const RowTerm term = GetRowTerm(form, index, cell, component, node, t);
    sum += TimesCoefficient(term, term.present ? Load(form, PartWith(vector, term.entry), term.entry) : 0);
  }
  return sum;
}

INLINE void ScatterNode(const IndexForm form, const IndexData index, const SplitVector vector, long long cell,
                        int component, int node, real value) {
  if (!form.terms)
    Write(form, vector.head, StridedEntry(form, index, cell, component, node), !vector.first_private, value);
  UNROLLED(t, form.terms) {
    const RowTerm term = GetRowTerm(form, index, cell, component, node, t);
    if (term.present) WriteEntry(form, vector, term.entry, TimesCoefficient(term, value));
  }
}
