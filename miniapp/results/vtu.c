#include "miniapp/results/vtu.h"

#include <jansson.h>

#define Put(file, ...) PetscCall(TextPrint(file, __VA_ARGS__))

static const struct {
  const char *section, *name, *type;
  size_t bytes;
} arrays[NUM_ARRAYS] = {[ARRAY_U] = {"PointData", "u", "Float64", 8},
                        [ARRAY_DU] = {"PointData", "grad_u", "Float64", 8},
                        [ARRAY_ERROR] = {"PointData", "error", "Float64", 8},
                        [ARRAY_POINTS] = {"Points", "points", "Float64", 8},
                        [ARRAY_CONNECTIVITY] = {"Cells", "connectivity", "Int64", 8},
                        [ARRAY_REGION] = {"CellData", "region", "Int32", 4},
                        [ARRAY_RANK] = {"CellData", "rank", "Int32", 4},
                        [ARRAY_OFFSETS] = {"Cells", "offsets", "Int64", 8},
                        [ARRAY_TYPES] = {"Cells", "types", "UInt8", 1}};

const char vtu_footer[] = "\n</AppendedData>\n</VTKFile>\n";

size_t VtuEntryBytes(const VtuLayout *layout, Array array) {
  return layout->components[array] * arrays[array].bytes;
}

uint64_t VtuArrayBytes(const VtuLayout *layout, Array array) {
  return VtuEntryBytes(layout, array) * (array < ARRAY_REGION ? layout->extent.points : layout->extent.cells);
}

PetscInt64 VtuArrayStart(const VtuLayout *layout, Array array) {
  uint64_t start = sizeof start;
  for (Array before = 0; before < array; before++) {
    if (layout->components[before]) start += VtuArrayBytes(layout, before) + sizeof start;
  }
  return (PetscInt64)start;
}

bool IsXmlText(const char text[]) {
  json_t *valid = json_string(text);
  bool plain = valid != NULL;
  json_decref(valid);
  for (; plain && *text; text++) plain = (unsigned char)*text >= ' ';
  return plain;
}

static PetscErrorCode PutEscaped(Text *file, const char text[]) {
  PetscFunctionBeginUser;
  for (; *text; text++) Put(file, strchr("<>&\"", *text) ? "&#%d;" : "%c", *text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// meshio reads no later version.
static PetscErrorCode Open(const char type[], Text *file) {
  PetscFunctionBeginUser;
  Put(file,
      "<?xml version=\"1.0\"?>\n<VTKFile type=\"%s\" version=\"1.0\" byte_order=\"%s\" header_type=\"UInt64\">\n<%s>\n",
      type, PetscBinaryBigEndian() ? "BigEndian" : "LittleEndian", type);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// An index puts a P before each tag, and has no offsets.
static PetscErrorCode PutSection(Text *file, const VtuLayout *layout, const char section[], bool index) {
  const char *p = index ? "P" : "";
  const char *active = layout->components[ARRAY_U] == 1 ? " Scalars=\"u\"" : " Vectors=\"u\"";

  PetscFunctionBeginUser;
  Put(file, "<%s%s%s>\n", p, section, strcmp(section, "PointData") ? "" : active);
  for (Array a = 0; a < NUM_ARRAYS; a++) {
    if (!layout->components[a] || strcmp(arrays[a].section, section) != 0) continue;
    const char *name =
        a == ARRAY_DU && CurlewFamilyGetInfo(layout->family)->map == CURLEW_COVARIANT ? "curl_u" : arrays[a].name;
    Put(file, "  <%sDataArray type=\"%s\" Name=\"%s\"", p, arrays[a].type, name);
    if (layout->components[a] > 1) Put(file, " NumberOfComponents=\"%d\"", layout->components[a]);
    if (!index)
      Put(file, " format=\"appended\" offset=\"%" PetscInt64_FMT "\"",
          VtuArrayStart(layout, a) - (PetscInt64)sizeof(uint64_t));
    Put(file, "/>\n");
  }
  Put(file, "</%s%s>\n", p, section);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PutSections(Text *file, const VtuLayout *layout, bool index) {
  static const char *const sections[] = {"PointData", "CellData", "Points", "Cells"};

  PetscFunctionBeginUser;
  for (int s = 0; s < (index ? 3 : 4); s++) PetscCall(PutSection(file, layout, sections[s], index));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Each name with its number, as the key to the array of regions.
static PetscErrorCode PutRegionNames(Text *file, Mesh mesh) {
  PetscFunctionBeginUser;
  Put(file, "<FieldData>\n");
  for (int r = 0; r < mesh->num_regions; r++) {
    const Group *region = &mesh->regions[r];
    if (!IsXmlText(region->name) || !region->name[0]) continue;
    Put(file, "  <DataArray type=\"Int32\" Name=\"");
    PetscCall(PutEscaped(file, region->name));
    Put(file, "\" NumberOfTuples=\"1\" format=\"ascii\">%d</DataArray>\n", region->number);
  }
  Put(file, "</FieldData>\n");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VtuCreateHeader(const VtuLayout *layout, Text *file) {
  PetscFunctionBeginUser;
  PetscCall(Open("UnstructuredGrid", file));
  PetscCall(PutRegionNames(file, layout->mesh));
  Put(file, "<Piece NumberOfPoints=\"%" PetscInt64_FMT "\" NumberOfCells=\"%" PetscInt64_FMT "\">\n",
      layout->extent.points, layout->extent.cells);
  PetscCall(PutSections(file, layout, false));
  Put(file, "</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VtuCreateIndex(const VtuLayout *layout, const char stem[], int pieces, Text *file) {
  PetscFunctionBeginUser;
  PetscCall(Open("PUnstructuredGrid", file));
  PetscCall(PutRegionNames(file, layout->mesh));
  PetscCall(PutSections(file, layout, true));
  for (int piece = 0; piece < pieces; piece++) {
    Put(file, "<Piece Source=\"");
    PetscCall(PutEscaped(file, stem));
    Put(file, "_%d.vtu\"/>\n", piece);
  }
  Put(file, "</PUnstructuredGrid>\n</VTKFile>");
  PetscFunctionReturn(PETSC_SUCCESS);
}
