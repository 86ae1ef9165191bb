// The section that holds the nodes.
#include "mesh/sources/gmsh/parser.h"

// A file to which results were appended may list its nodes again.
static PetscErrorCode AddNode(GmshParser *parser, const ListedNode *listed, PetscInt64 entity) {
  GmshMesh *mesh = parser->mesh;
  const double *x = listed->x;
  const PetscInt64 tag = listed->tag;
  int32_t index = ParserFindNode(parser, tag);

  PetscFunctionBeginHot;
  PetscCall(ParserCheckIntact(parser, mesh->num_nodes < INT32_MAX));
  if (index < 0) {
    index = (int32_t)mesh->num_nodes;
    if (index == 0) parser->first_tag = tag;
    if (parser->consecutive == (uint64_t)index && tag - parser->first_tag == parser->consecutive)
      parser->consecutive++;
    else
      PetscCall(IdMapSet(&parser->node_indices, tag, index));
    PetscCall(GrowArray(mesh->num_nodes, sizeof(GmshNode), &mesh->node_capacity, &mesh->nodes));
    mesh->nodes[mesh->num_nodes++] = (GmshNode){.x = {x[0], x[1], x[2]}, .image = index};
    parser->highest_node_tag = PetscMax(parser->highest_node_tag, tag);
  } else {
    const double *known = mesh->nodes[index].x;

    PetscCheck(known[0] == x[0] && known[1] == x[1] && known[2] == x[2], PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "The file lists node %" PetscInt64_FMT " twice, in different places; save one mesh to a new file", tag);
  }
  if (entity) mesh->nodes[index].entity = entity;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static ListedNode ReadNode(const GmshParser *parser, GmshStream *tags, GmshStream *coordinates) {
  ListedNode node = {.tag = ParserGetTag(parser, tags)};

  for (int d = 0; d < 3; d++) node.x[d] = StreamGetDouble(coordinates);
  return node;
}

// Before version 4.1 only nodes on curves and surfaces have parameters, whatever their block says.
static int CountParameters(const GmshParser *parser, int dim) {
  return dim < 3 || parser->version == VERSION_4_1 ? dim : 0;
}

// Version 4.1 lists all the tags before the coordinates.
static PetscErrorCode ParseNodeRun(GmshParser *parser, PetscInt64 count, int parameters, PetscInt64 entity) {
  const bool tags_first = parser->version == VERSION_4_1;
  const int doubles = 3 + parameters;
  const RecordSize tag = ParserSizeTags(parser, 1);
  const RecordSize record = {doubles + !tags_first, sizeof(double) * doubles + (tags_first ? 0 : tag.bytes)};
  const GmshStream tags = parser->stream, records = StreamSkip(tags, tags_first ? count : 0, tag);
  PetscCount sound = count;

  PetscFunctionBeginUser;
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  parser->stream = StreamSkip(records, count, record);
  PetscCall(ParserCheckIntact(parser, true));
  PetscCall(GrowArray(count, sizeof(ListedNode), &parser->listed_capacity, &parser->listed));
  PARALLEL_TASKS(batch, CountBatches(count), reduction(min : sound)) {
    const PetscCount first = batch * BATCH_RECORDS;
    GmshStream stream = StreamSkip(records, first, record), own_tags = StreamSkip(tags, tags_first ? first : 0, tag);

    for (PetscCount i = first; i < PetscMin(first + BATCH_RECORDS, count); i++) {
      parser->listed[i] = ReadNode(parser, tags_first ? &own_tags : &stream, &stream);
      StreamSkipDoubles(&stream, parameters);
      if (stream.failed || own_tags.failed) sound = PetscMin(sound, i);
    }
  }
  for (PetscCount i = 0; i < sound; i++) PetscCall(AddNode(parser, &parser->listed[i], entity));
  PetscCall(ParserCheckIntact(parser, sound == count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseOldParametricNodes(GmshParser *parser) {
  GmshStream *stream = &parser->stream;

  PetscFunctionBeginUser;
  for (PetscInt64 count = StreamGetCountLine(stream); count > 0; count--) {
    const ListedNode node = ReadNode(parser, stream, stream);
    const int dim = StreamGetInt(stream);

    PetscCall(AddNode(parser, &node, EntityId(dim, StreamGetInt(stream))));
    StreamSkipDoubles(stream, CountParameters(parser, dim));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseNodeBlock(GmshParser *parser) {
  ModelEntity *entity;
  int dim, tag;

  PetscFunctionBeginUser;
  PetscCall(ParseEntityReference(parser, &dim, &tag, &entity));
  const int parameters = StreamGetInt(&parser->stream) ? CountParameters(parser, dim) : 0;
  PetscCall(
      ParseNodeRun(parser, StreamGetCount(&parser->stream), parameters, entity ? entity->whole : EntityId(dim, tag)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ParseNodes(GmshParser *parser, bool parametric) {
  PetscFunctionBeginUser;
  if (parametric) PetscFunctionReturn(ParseOldParametricNodes(parser));
  if (parser->version == VERSION_2)
    PetscFunctionReturn(ParseNodeRun(parser, StreamGetCountLine(&parser->stream), 0, 0));
  for (PetscInt64 blocks = ParserGetBlockCount(parser); blocks > 0; blocks--) PetscCall(ParseNodeBlock(parser));
  PetscFunctionReturn(PETSC_SUCCESS);
}
