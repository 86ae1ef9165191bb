// The QFunction's context. The program and the QFunction both include this file.
typedef struct {
  double conductivity, slope;
} Material;
