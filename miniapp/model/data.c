#include "miniapp/model/data.h"

#include <ctype.h>

#include "miniapp/model/groups.h"
#include "miniapp/program/options.h"
#include "operators/runtime/threads.h"

PetscErrorCode DataAppend(Data *data, const Group *group, const Expression value[]) {
  Piece piece = {.group = group};

  PetscFunctionBeginUser;
  if (!group) data->count = 0;  // it hides all before it
  PetscCall(PetscArraycpy(piece.value, value, data->size));
  PetscCall(PetscRealloc((data->count + 1) * sizeof piece, &data->pieces));
  data->pieces[data->count++] = piece;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The place of the equals sign after a name, or else `last`.
static size_t FindAssignment(Excerpt excerpt) {
  return excerpt.first + NameLength(excerpt.text + excerpt.first, excerpt.last - excerpt.first);
}

// Data for a group without members would be dropped.
static PetscErrorCode FindGroup(Excerpt name, Mesh mesh, GroupFinder *find, const Group **group) {
  PetscInt64 members;
  char *copy;

  PetscFunctionBeginUser;
  while (name.first < name.last && isspace((unsigned char)name.text[name.first])) name.first++;
  while (name.first < name.last && isspace((unsigned char)name.text[name.last - 1])) name.last--;
  PetscCall(PetscMalloc1(name.last - name.first + 1, &copy));
  PetscCall(PetscStrncpy(copy, name.text + name.first, name.last - name.first + 1));
  PetscCall(find(mesh, copy, group));
  PetscCall(PetscFree(copy));
  PetscCall(GroupCountMembers(mesh, *group, &members));
  PetscCheck(members > 0, mesh->comm, PETSC_ERR_USER_INPUT,
             "%s: the %s '%s' is empty; leave it out, or mend its physical group in the mesh, whose entities a Boolean "
             "operation may have renumbered",
             name.label, find == CurlewMeshFindRegion ? "region" : "surface", LabelOf(*group).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DataParse(Data *data, const char text[], Graph graph, const Expression xyz[3], Mesh mesh,
                         GroupFinder *find) {
  Excerpt piece = {.label = data->option, .text = text};

  PetscFunctionBeginUser;
  do {
    const Group *group = NULL;
    Expression value[3];
    piece.last = piece.first + strcspn(text + piece.first, ";");
    const size_t equals = FindAssignment(piece);
    PetscCheck(equals < piece.last || piece.first == 0, mesh->comm, PETSC_ERR_USER_INPUT,
               "%s, column %zu: expected NAME=EXPR; only the first expression may go without a name", data->option,
               piece.first + 1);
    if (equals < piece.last) {
      PetscCall(FindGroup((Excerpt){data->option, text, piece.first, equals}, mesh, find, &group));
      piece.first = equals + 1;
    }
    PetscCall(ExpressionParse(graph, piece, xyz, data->size, value));
    PetscCall(DataAppend(data, group, value));
    data->pieces[data->count - 1].given = piece;
    piece.first = piece.last + strspn(text + piece.last, "; ");
  } while (text[piece.first]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DataParseSurfaces(Data *data, const char text[], Graph graph, const Expression xyz[3], Mesh mesh) {
  Excerpt item = {.label = data->option, .text = text};

  PetscFunctionBeginUser;
  do {
    const Group *group;
    Expression value[3] = {EXPRESSION_ZERO};
    item.last = item.first + ListItemLength(text + item.first, ",;");
    const size_t equals = data->size ? FindAssignment(item) : item.last;
    PetscCall(FindGroup((Excerpt){data->option, text, item.first, equals}, mesh, CurlewMeshFindSurface, &group));
    item.first = equals + 1;
    if (equals < item.last) PetscCall(ExpressionParse(graph, item, xyz, data->size, value));
    PetscCall(DataAppend(data, group, value));
    item.first = item.last + strspn(text + item.last, ",; ");
  } while (text[item.first]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DataDestroy(Data *data) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(data->pieces));
  PetscCall(PetscFree(data->holders));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool ExpressionsAreZero(int size, const Expression value[]) {
  for (int i = 0; i < size; i++) {
    if (value[i] != EXPRESSION_ZERO) return false;
  }
  return true;
}

bool DataIsZero(const Data *data) {
  for (int p = 0; p < data->count; p++) {
    if (!ExpressionsAreZero(data->size, data->pieces[p].value)) return false;
  }
  return true;
}

void DataSelect(const Data *data, Graph graph, Expression piece, Expression value[]) {
  for (int i = 0; i < data->size; i++) {
    value[i] = data->pieces[0].value[i];
    for (int p = 1; p < data->count; p++) {
      const Expression holds = ExpressionEqual(graph, piece, ExpressionNumber(graph, p));
      value[i] = ExpressionIf(graph, holds, data->pieces[p].value[i], value[i]);
    }
  }
}

PetscErrorCode DataMarkCells(Data *data, Mesh mesh) {
  PetscFunctionBeginUser;
  if (data->count > 1) PetscCall(PetscCalloc1(mesh->cells, &data->holders));
  for (int p = 1; p < data->count; p++) {
    const Group *region = data->pieces[p].group;
    PARALLEL_FOR(i, region->count) data->holders[region->cells[i]] = p;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
