// Huge pages for large arrays. Set-up spends a fifth of its time on page faults without them.
#pragma once

// For all that PetscMalloc allocates from now on, PETSc's own arrays included.
void UseHugePages(void);
