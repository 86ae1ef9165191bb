// The sections that describe the model: its groups, its entities, and their parts in partitions.
#include "mesh/sources/gmsh/parser.h"

enum { ANY_DIM = -1 };  // of a name in version 2.0

// Gmsh may give each partition's share of group 7 a group of its own, named "_part{1}_physical{7}_dim{3}". One that
// names several partitions lies between them.
static bool GetAlias(const char name[], int32_t *alias) {
  static const char start[] = "_part{", middle[] = "}_physical{";
  const char *group = strstr(name, middle);

  if (strncmp(name, start, strlen(start)) != 0 || !group) return false;
  *alias = strchr(name, ',') ? CUT : (int32_t)(labs(strtol(group + strlen(middle), NULL, 10)) % INT32_MAX);
  return true;
}

PetscErrorCode ParseNames(GmshParser *parser) {
  GmshStream *stream = &parser->stream;

  PetscFunctionBeginUser;
  stream->binary = false;
  for (PetscInt64 count = StreamGetCount(stream); count > 0; count--) {
    const int first = StreamGetInt(stream);
    const bool has_dim = !StreamAccept(stream, "\"");
    const int dim = has_dim ? first : ANY_DIM, number = abs(has_dim ? StreamGetInt(stream) : first);
    const bool quoted = !has_dim || StreamAccept(stream, "\"");
    char name[LINE_SIZE];
    int32_t alias;
    int label;

    StreamGetLine(stream, sizeof name, name);
    char *quote = strrchr(name, '"');
    PetscCall(ParserCheckIntact(parser, quoted == (quote != NULL)));
    if (quote) *quote = 0;
    if (GetAlias(name, &alias))
      PetscCall(IdMapSet(&parser->aliases, EntityId(dim, number), alias));
    else
      PetscCall(CellListGetLabel(parser->list, dim, number, name, &label));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ParserGetLabel(GmshParser *parser, int dim, int group, int *label) {
  PetscFunctionBeginHot;
  group = abs(group);  // the sign only orients the member
  const int32_t alias = IdMapGet(&parser->aliases, EntityId(dim, group));
  if (alias >= 0) group = alias;
  *label = alias == CUT ? CUT : NO_LABEL;
  if (alias != CUT && group != 0) PetscCall(CellListGetLabel(parser->list, dim, group, NULL, label));
  PetscFunctionReturn(PETSC_SUCCESS);
}

ModelEntity *ParserFindEntity(const GmshParser *parser, PetscInt64 id) {
  const int32_t index = IdMapGet(&parser->entity_indices, id);

  return index < 0 ? NULL : &parser->entities[index];
}

static PetscErrorCode AddEntity(GmshParser *parser, int tag, ModelEntity entity) {
  PetscFunctionBeginUser;
  PetscCall(IdMapSet(&parser->entity_indices, EntityId(entity.dim, tag), (int32_t)parser->num_entities));
  PetscCall(GrowArray(parser->num_entities, sizeof entity, &parser->entity_capacity, &parser->entities));
  parser->entities[parser->num_entities++] = entity;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AppendLabel(GmshParser *parser, int label) {
  PetscFunctionBeginUser;
  PetscCall(GrowArray(parser->num_labels, sizeof(int), &parser->label_capacity, &parser->labels));
  parser->labels[parser->num_labels++] = label;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Version 4.0 counts partitions in ints.
static PetscInt64 GetPartitionCount(GmshParser *parser) {
  return parser->version == VERSION_4_0 ? StreamGetInt(&parser->stream) : StreamGetSize(&parser->stream);
}

// A part gets its parent's groups if it has none of its own, or only those that Gmsh made for it.
static PetscErrorCode ParseEntity(GmshParser *parser, int dim, bool partitioned) {
  GmshStream *stream = &parser->stream;
  const int tag = StreamGetInt(stream);
  ModelEntity entity = {.dim = dim, .whole = EntityId(dim, tag), .labels = parser->num_labels}, *parent = NULL;

  PetscFunctionBeginUser;
  if (partitioned) {
    const int parent_dim = StreamGetInt(stream);

    entity.whole = EntityId(parent_dim, StreamGetInt(stream));
    entity.ignored = parent_dim > dim;
    parent = ParserFindEntity(parser, entity.whole);
    for (PetscInt64 count = GetPartitionCount(parser); count > 0 && !stream->failed; count--)
      entity.partition = StreamGetInt(stream);
  }
  StreamSkipDoubles(stream, dim > 0 || parser->version == VERSION_4_0 ? 6 : 3);
  for (PetscInt64 groups = StreamGetCount(stream); groups > 0 && !stream->failed; groups--) {
    const int group = StreamGetInt(stream);
    int label = NO_LABEL;

    entity.grouped = true;
    if (!entity.ignored) PetscCall(ParserGetLabel(parser, dim, group, &label));
    if (label >= 0) PetscCall(AppendLabel(parser, label));
  }
  if (parent && parent->dim == dim && (parser->aliases.count > 0 || !entity.grouped)) entity.labels = parent->labels;
  PetscCall(AppendLabel(parser, NO_LABEL));
  for (PetscInt64 sides = dim ? StreamGetCount(stream) : 0; sides > 0; sides--) StreamGetInt(stream);
  const PetscInt64 embedded = dim && parser->lists_embedded ? StreamGetCount(stream) : 0;
  for (PetscInt64 i = 0; i < 2 * embedded; i++) StreamGetInt(stream);
  PetscCall(AddEntity(parser, tag, entity));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ParseEntities(GmshParser *parser, bool partitioned) {
  PetscInt64 counts[4];

  PetscFunctionBeginUser;
  for (int dim = 0; dim < 4; dim++) counts[dim] = StreamGetCount(&parser->stream);
  for (int dim = 0; dim < 4; dim++) {
    for (PetscInt64 i = 0; i < counts[dim] && !parser->stream.failed; i++)
      PetscCall(ParseEntity(parser, dim, partitioned));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ParsePartitionedEntities(GmshParser *parser) {
  GmshStream *stream = &parser->stream;
  int dim = 0;  // of the model, and so of its ghost cells

  PetscFunctionBeginUser;
  for (PetscCount e = 0; e < parser->num_entities; e++) dim = PetscMax(dim, parser->entities[e].dim);
  parser->partitions = GetPartitionCount(parser);
  for (PetscInt64 ghosts = GetPartitionCount(parser); ghosts > 0 && !stream->failed; ghosts--) {
    const int tag = StreamGetInt(stream);

    StreamGetInt(stream);
    PetscCall(AddEntity(parser, tag, (ModelEntity){.dim = dim, .whole = EntityId(dim, tag), .ignored = true}));
  }
  PetscCall(ParseEntities(parser, true));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A file of one partition keeps the whole mesh's node numbers.
static bool LacksNodes(const GmshParser *parser) {
  return parser->highest_node_tag > parser->mesh->num_nodes;
}

// A file of one partition lists the others' parts without their cells, or does not list them at all.
static bool LacksListedPartitions(const GmshParser *parser, int dim) {
  const ModelEntity *end = parser->entities + parser->num_entities;
  bool saved_all = false, lacks_grouped = false, lacks_any = false, several = false;
  int partition = 0;

  for (const ModelEntity *part = parser->entities; part < end; part++) {
    if (part->dim != dim || part->partition == 0 || part->ignored) continue;
    several |= partition != 0 && part->partition != partition;
    partition = part->partition;
    saved_all |= part->has_elements && !part->grouped;
    lacks_grouped |= !part->has_elements && part->grouped;
    lacks_any |= !part->has_elements;
  }
  return lacks_grouped || (lacks_any && saved_all) || (partition != 0 && !several && LacksNodes(parser));
}

// Version 2 does not say how many partitions there are, so all its cells may rightly be in the first.
static bool LacksPartitions(const GmshParser *parser, int dim) {
  const PartitionRange range = parser->ranges[dim];

  if (parser->partitions > 1) return LacksListedPartitions(parser, dim);
  return range.lowest > 0 && range.lowest == range.highest && (range.lowest > 1 || range.ghosted || LacksNodes(parser));
}

static PetscErrorCode ShareNames(CellList *list) {
  PetscFunctionBeginUser;
  for (int named = 0; named < list->num_labels; named++) {
    for (int l = 0, label; l < list->num_labels && list->labels[named].dim == ANY_DIM; l++) {
      if (list->labels[l].number != list->labels[named].number) continue;
      PetscCall(CellListGetLabel(list, list->labels[l].dim, list->labels[l].number, list->labels[named].name, &label));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ParserFinishModel(GmshParser *parser) {
  static const char *const kinds[] = {"point", "curve", "surface", "volume"};
  const int dim = GmshMeshGetDimension(parser->mesh);

  PetscFunctionBeginUser;
  PetscCheck(!LacksPartitions(parser, dim), PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The file holds only one partition of a mesh that Gmsh split into files; save the mesh in one file, with "
             "Mesh.PartitionSplitMeshFiles = 0");
  // A file may list no entities at all, and then has no groups to lose.
  for (int d = dim; d >= dim - 1 && parser->num_entities > 0; d--) {
    PetscCheck(!parser->has_unlisted[d], PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "The file has elements of %s %d, which its $Entities section does not list, so their groups are "
               "unknown; save it again with Gmsh, or in format 2.2",
               kinds[d], parser->unlisted[d]);
  }
  PetscCall(ShareNames(parser->list));
  PetscFunctionReturn(PETSC_SUCCESS);
}
