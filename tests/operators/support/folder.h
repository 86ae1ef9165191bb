// A temporary folder for a test's files. Names are relative to it, and it is the working directory meanwhile.
#pragma once

// cmocka fixtures.
int EnterFolder(void **state);
int LeaveFolder(void **state);

void WriteFile(const char name[], const char text[]);
