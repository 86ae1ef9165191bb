// The process's first and last steps. The first need no call: they come before any library is initialised.
#pragma once

// For main's last line. Unless a tool is watching, this ends the process without the libraries' destructors.
int ProcessLeave(int status);
