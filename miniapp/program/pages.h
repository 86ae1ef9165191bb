// Huge pages for the program's memory. Set-up spends a fifth of its time on page faults without them.
#pragma once

// Before the libraries' constructors: for their static data, and for the heap.
void PagesPrepare(void);
// For all that PetscMalloc allocates from now on, PETSc's own arrays included.
void PagesAdviseAllocations(void);
