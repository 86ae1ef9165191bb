// The sections that hold the mesh: its nodes, its elements, and the nodes that are periodic copies.
#include "mesh/sources/gmsh/parser.h"

// The head of $Nodes or $Elements in version 4.
static PetscInt64 GetBlockCount(GmshParser *parser) {
  const PetscInt64 blocks = StreamGetCount(&parser->stream);

  for (int i = 0; i < (parser->version == VERSION_4_0 ? 1 : 3); i++) StreamGetSize(&parser->stream);
  return blocks;
}

static PetscErrorCode ParseEntityReference(GmshParser *parser, int *dim, int *tag, ModelEntity **entity) {
  const int first = StreamGetInt(&parser->stream), second = StreamGetInt(&parser->stream);

  PetscFunctionBeginHot;
  *dim = parser->version == VERSION_4_0 ? second : first;
  *tag = parser->version == VERSION_4_0 ? first : second;
  PetscCall(ParserCheckIntact(parser, *dim >= 0 && *dim <= 3));
  PetscCall(ParserFindEntity(parser, EntityId(*dim, *tag), entity));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Of a node or an element.
static PetscInt64 GetTag(GmshParser *parser) {
  return parser->version == VERSION_4_1 ? StreamGetSize(&parser->stream) : StreamGetInt(&parser->stream);
}

// A file to which results were appended may list its nodes again.
static PetscErrorCode ParseNode(GmshParser *parser, PetscInt64 tag, GmshNode **node) {
  GmshMesh *mesh = parser->mesh;
  double x[3];
  int32_t index;

  PetscFunctionBeginHot;
  for (int d = 0; d < 3; d++) x[d] = StreamGetDouble(&parser->stream);
  PetscCall(PetscIdMapGet(parser->node_indices, tag, &index));
  PetscCall(ParserCheckIntact(parser, mesh->num_nodes < INT32_MAX));
  if (index < 0) {
    index = (int32_t)mesh->num_nodes;
    PetscCall(PetscIdMapSet(parser->node_indices, tag, index));
    PetscCall(GrowArray(mesh->num_nodes, sizeof(GmshNode), &mesh->node_capacity, &mesh->nodes));
    mesh->nodes[mesh->num_nodes++] = (GmshNode){.x = {x[0], x[1], x[2]}, .image = index};
    parser->highest_node_tag = PetscMax(parser->highest_node_tag, tag);
  } else {
    const double *known = mesh->nodes[index].x;

    PetscCheck(known[0] == x[0] && known[1] == x[1] && known[2] == x[2], PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "The file lists node %" PetscInt64_FMT " twice, in different places; save one mesh to a new file", tag);
  }
  *node = &mesh->nodes[index];
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Before version 4.1 only nodes on curves and surfaces have parameters, whatever their block says.
static void SkipParameters(GmshParser *parser, int dim) {
  StreamSkipDoubles(&parser->stream, dim < 3 || parser->version == VERSION_4_1 ? dim : 0);
}

static PetscErrorCode ParseOldNodes(GmshParser *parser, bool parametric) {
  GmshStream *stream = &parser->stream;
  GmshNode *node;

  PetscFunctionBeginUser;
  for (PetscInt64 count = StreamGetCountLine(stream); count > 0; count--) {
    PetscCall(ParseNode(parser, GetTag(parser), &node));
    if (!parametric) continue;
    const int dim = StreamGetInt(stream);
    node->entity = EntityId(dim, StreamGetInt(stream));
    SkipParameters(parser, dim);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Version 4.1 lists a block's tags before its coordinates.
static PetscErrorCode ParseNodeBlock(GmshParser *parser) {
  GmshStream *stream = &parser->stream;
  ModelEntity *entity;
  GmshNode *node;
  int dim, tag;

  PetscFunctionBeginUser;
  PetscCall(ParseEntityReference(parser, &dim, &tag, &entity));
  const bool parametric = StreamGetInt(stream) != 0, tags_first = parser->version == VERSION_4_1;
  const PetscInt64 count = StreamGetCount(stream);
  GmshStream tags = *stream;
  for (PetscInt64 i = 0; i < count && tags_first; i++) GetTag(parser);
  for (PetscInt64 i = 0; i < count; i++) {
    PetscCall(ParseNode(parser, tags_first ? StreamGetSize(&tags) : GetTag(parser), &node));
    node->entity = entity ? entity->whole : EntityId(dim, tag);
    if (parametric) SkipParameters(parser, dim);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ParseNodes(GmshParser *parser, bool parametric) {
  PetscFunctionBeginUser;
  if (parser->version == VERSION_2) PetscFunctionReturn(ParseOldNodes(parser, parametric));
  for (PetscInt64 blocks = GetBlockCount(parser); blocks > 0; blocks--) PetscCall(ParseNodeBlock(parser));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Leaves `type` alone if it is the one already.
static PetscErrorCode ParseType(GmshParser *parser, GmshType *type) {
  const int number = StreamGetInt(&parser->stream);

  PetscFunctionBeginHot;
  PetscCall(ParserCheckIntact(parser, number > 0));
  if (number != type->number) PetscCall(GmshTypeFind(number, type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void SkipElementNodes(GmshParser *parser, GmshType type) {
  for (int n = 0; n < type.nodes; n++) GetTag(parser);
}

static PetscErrorCode ParseElementNodes(GmshParser *parser, GmshType type, const int labels[]) {
  GmshElements *elements = &parser->mesh->elements[type.shape];

  PetscFunctionBeginHot;
  PetscCheck(elements->count == 0 || elements->type.number == type.number, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The mesh has %s elements of several orders; give them all the same",
             CurlewShapeGetCell(type.shape)->name);
  PetscCheck(elements->count < MAX_RANK_CELLS, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The mesh has more than %d elements, which one rank cannot read; use a coarser one", MAX_RANK_CELLS);
  elements->type = type;
  PetscCall(GrowArray(elements->count, sizeof(int32_t) * type.nodes, &elements->capacity, &elements->nodes));
  for (int n = 0; n < type.nodes; n++) {
    int32_t *node = &elements->nodes[elements->count * type.nodes + n];

    PetscCall(PetscIdMapGet(parser->node_indices, GetTag(parser), node));
    PetscCall(ParserCheckIntact(parser, *node >= 0));
  }
  for (; labels && *labels >= 0; labels++) {
    PetscCall(GrowArray(elements->num_tags, sizeof(GmshTag), &elements->tag_capacity, &elements->tags));
    elements->tags[elements->num_tags++] = (GmshTag){(int32_t)elements->count, *labels};
  }
  elements->count++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseElementBlock(GmshParser *parser, GmshType *type) {
  ModelEntity *entity;
  int dim, tag;

  PetscFunctionBeginUser;
  PetscCall(ParseEntityReference(parser, &dim, &tag, &entity));
  PetscCall(ParseType(parser, type));
  PetscCall(ParserCheckIntact(parser, dim == CurlewShapeGetCell(type->shape)->dim));
  const PetscInt64 count = StreamGetCount(&parser->stream);
  if (count > 0 && entity) entity->has_elements = true;
  if (count > 0 && !entity) {
    parser->has_unlisted[dim] = true;
    parser->unlisted[dim] = tag;
  }
  for (PetscInt64 i = 0; i < count && !parser->stream.failed; i++) {
    GetTag(parser);
    if (entity && entity->ignored)
      SkipElementNodes(parser, *type);
    else
      PetscCall(ParseElementNodes(parser, *type, entity ? parser->labels + entity->labels : NULL));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// An element's tags in version 2: its group, its entity, a count of partitions, its own, and those that see it as a
// ghost. Returns the group.
static int GetOldTags(GmshStream *stream, PetscInt64 count, PartitionRange *range) {
  enum { GROUP, ENTITY, PARTITIONS, OWNER, FIRST_GHOST, KNOWN_TAGS };
  int tags[KNOWN_TAGS] = {0};

  for (PetscInt64 t = 0; t < count; t++) {
    const int tag = StreamGetInt(stream);
    if (t < KNOWN_TAGS) tags[t] = tag;
  }
  if (tags[PARTITIONS] > 0 && tags[OWNER] > 0) {
    range->lowest = range->lowest ? PetscMin(range->lowest, tags[OWNER]) : tags[OWNER];
    range->highest = PetscMax(range->highest, tags[OWNER]);
    range->ghosted |= tags[FIRST_GHOST] < 0;
  }
  return tags[GROUP];
}

// Binary files give the type once for a run of elements.
static PetscErrorCode ParseOldElements(GmshParser *parser) {
  GmshStream *stream = &parser->stream;
  PetscInt64 run = 0, tags = 0;
  GmshType type = {0};

  PetscFunctionBeginUser;
  for (PetscInt64 count = StreamGetCountLine(stream); count > 0; count--, run--) {
    int labels[2] = {NO_LABEL, NO_LABEL};

    if (!parser->binary) StreamGetInt(stream);
    if (run <= 0) {
      PetscCall(ParseType(parser, &type));
      run = parser->binary ? StreamGetCount(stream) : 1;
      tags = StreamGetCount(stream);
    }
    if (parser->binary) StreamGetInt(stream);
    const int dim = CurlewShapeGetCell(type.shape)->dim;
    PetscCall(ParserGetLabel(parser, dim, GetOldTags(stream, tags, &parser->ranges[dim]), labels));
    if (labels[0] == CUT)
      SkipElementNodes(parser, type);
    else
      PetscCall(ParseElementNodes(parser, type, labels));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ParseElements(GmshParser *parser) {
  GmshType type = {0};

  PetscFunctionBeginUser;
  parser->has_elements = true;
  if (parser->version == VERSION_2) PetscFunctionReturn(ParseOldElements(parser));
  for (PetscInt64 blocks = GetBlockCount(parser); blocks > 0; blocks--) PetscCall(ParseElementBlock(parser, &type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Before version 4.1 a link's map is optional, and announced by a word or by a count of -1.
static PetscInt64 GetMapSize(GmshParser *parser) {
  GmshStream *stream = &parser->stream, ahead = *stream;

  if (parser->version == VERSION_4_1) return StreamGetCount(stream);
  if (stream->binary ? StreamGetSize(&ahead) != -1 : !StreamAccept(&ahead, "Affine")) return 0;
  *stream = ahead;
  return 16;
}

// Gmsh lists the links of the whole model, even between nodes that it does not save.
static PetscErrorCode ParseLink(GmshParser *parser) {
  GmshStream *stream = &parser->stream;
  const int dim = StreamGetInt(stream), copy = StreamGetInt(stream), source = StreamGetInt(stream);
  const PetscInt64 entries = GetMapSize(parser);
  GmshLink link = {.copy = EntityId(dim, copy), .source = EntityId(dim, source)};

  PetscFunctionBeginUser;
  PetscCall(ParserCheckIntact(parser, entries == 0 || entries == 16));
  for (int i = 0; i < entries; i++) link.map[i / 4][i % 4] = StreamGetDouble(stream);
  PetscInt64 pairs = StreamGetCount(stream);
  // Version 2 omits the links of a side's rim, unless that is saved too.
  PetscCheck(
      pairs > 0 || stream->failed || parser->version != VERSION_2 || parser->lowest_link < dim, PETSC_COMM_SELF,
      PETSC_ERR_USER_INPUT,
      "The file lists a periodic side without its nodes; save it in format 4.1, or set the option mesh_periodic to 0");
  parser->lowest_link = PetscMin(parser->lowest_link, dim);
  for (; pairs > 0 && !stream->failed; pairs--) {
    int32_t nodes[2];

    for (int i = 0; i < 2; i++) PetscCall(PetscIdMapGet(parser->node_indices, GetTag(parser), &nodes[i]));
    if (nodes[0] >= 0 && nodes[1] >= 0) GmshMeshJoin(parser->mesh, &link, nodes[0], nodes[1]);
  }
  if (link.pairs == 0 && entries > 0) PetscCall(GmshMeshJoinByMap(parser->mesh, &link));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ParsePeriodic(GmshParser *parser) {
  GmshStream *stream = &parser->stream;

  PetscFunctionBeginUser;
  stream->binary &= parser->version != VERSION_2;
  parser->lowest_link = 3;
  for (PetscInt64 links = GetTag(parser); links > 0; links--) PetscCall(ParseLink(parser));
  PetscFunctionReturn(PETSC_SUCCESS);
}
