// The sections of a Gmsh file.
#include "mesh/cells/idmap.h"
#include "mesh/sources/gmsh/gmsh.h"
#include "mesh/sources/gmsh/stream.h"

enum { LINE_SIZE = 512 };

typedef struct {
  Stream stream;
  bool binary, old;  // old is version 2
  bool has_elements;
  char section[LINE_SIZE];
  GmshMesh *mesh;
  CellList *list;
  PetscIdMap node_indices;
  // Each of the model's curves, surfaces and volumes has a run of labels, which -1 ends.
  PetscIdMap label_runs;
  PetscCount num_labels, label_capacity;
  int *labels;
} Parser;

static PetscErrorCode CheckIntact(const Parser *parser, bool intact) {
  PetscFunctionBeginHot;
  PetscCheck(intact && !parser->stream.failed, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The file is truncated or damaged in its $%.40s section; save it again", parser->section);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Binary files too have some lines of text.
static PetscInt64 GetCountLine(Stream *stream) {
  const bool binary = stream->binary;
  char rest[1];

  stream->binary = false;
  const PetscInt64 count = StreamGetCount(stream);
  StreamGetLine(stream, sizeof rest, rest);
  stream->binary = binary;
  return count;
}

// The head of $Nodes or $Elements in version 4.
static PetscInt64 GetBlockCount(Stream *stream) {
  const PetscInt64 blocks = StreamGetCount(stream);

  for (int i = 0; i < 3; i++) StreamGetSize(stream);
  return blocks;
}

static PetscErrorCode ParseFormat(Parser *parser) {
  Stream *stream = &parser->stream;
  const double version = StreamGetDouble(stream);

  PetscFunctionBeginUser;
  parser->binary = StreamGetInt(stream) != 0;
  parser->old = version >= 2 && version < 3;
  const PetscInt64 bytes = GetCountLine(stream);
  PetscCall(CheckIntact(parser, bytes == 4 || bytes == 8));
  PetscCheck(parser->old || version == 4.1, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "Gmsh format %.1f is not supported; save the mesh in format 4.1 or 2.2", version);
  stream->size_bytes = parser->old ? 4 : (int)bytes;
  stream->binary = parser->binary;
  PetscCheck(!parser->binary || StreamGetInt(stream) == 1 || stream->failed, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The file was written with another byte order; save it as text");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseNames(Parser *parser) {
  Stream *stream = &parser->stream;

  PetscFunctionBeginUser;
  stream->binary = false;
  for (PetscInt64 count = StreamGetCount(stream); count > 0; count--) {
    const int dim = StreamGetInt(stream), number = StreamGetInt(stream);
    const bool quoted = StreamAccept(stream, "\"");
    char name[LINE_SIZE];
    int label;

    StreamGetLine(stream, sizeof name, name);
    char *quote = strrchr(name, '"');
    PetscCall(CheckIntact(parser, quoted && quote));
    if (quote) *quote = 0;
    PetscCall(CellListGetLabel(parser->list, dim, abs(number), name, &label));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscInt64 EntityId(int dim, int tag) {
  return 4 * (PetscInt64)tag + dim;
}

static PetscErrorCode AppendLabel(Parser *parser, int label) {
  PetscFunctionBeginUser;
  PetscCall(GrowArray(parser->num_labels, sizeof(int), &parser->label_capacity, &parser->labels));
  parser->labels[parser->num_labels++] = label;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseEntities(Parser *parser) {
  Stream *stream = &parser->stream;
  PetscInt64 counts[4];

  PetscFunctionBeginUser;
  for (int dim = 0; dim < 4; dim++) counts[dim] = StreamGetCount(stream);
  for (int dim = 0; dim < 4; dim++) {
    for (PetscInt64 i = 0; i < counts[dim] && !stream->failed; i++) {
      PetscCall(PetscIdMapSet(parser->label_runs, EntityId(dim, StreamGetInt(stream)), (int32_t)parser->num_labels));
      StreamSkipDoubles(stream, dim ? 6 : 3);
      for (PetscInt64 groups = StreamGetCount(stream); groups > 0 && !stream->failed; groups--) {
        int label;  // the sign of a group's number only orients the member

        PetscCall(CellListGetLabel(parser->list, dim, abs(StreamGetInt(stream)), NULL, &label));
        PetscCall(AppendLabel(parser, label));
      }
      PetscCall(AppendLabel(parser, -1));
      for (PetscInt64 sides = dim ? StreamGetCount(stream) : 0; sides > 0; sides--) StreamGetInt(stream);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseNodeTag(Parser *parser) {
  GmshMesh *mesh = parser->mesh;
  const int32_t index = (int32_t)mesh->num_nodes;
  PetscBool is_new;

  PetscFunctionBeginHot;
  PetscCall(PetscIdMapQuerySet(parser->node_indices, StreamGetSize(&parser->stream), index, &is_new));
  PetscCall(CheckIntact(parser, is_new && index < INT32_MAX));
  PetscCall(GrowArray(mesh->num_nodes, sizeof(GmshNode), &mesh->node_capacity, &mesh->nodes));
  mesh->nodes[mesh->num_nodes++] = (GmshNode){.image = index};
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Version 4 lists a block's tags and then its coordinates, and so does version 2 if each node counts as a block.
static PetscErrorCode ParseNodes(Parser *parser) {
  Stream *stream = &parser->stream;
  GmshMesh *mesh = parser->mesh;

  PetscFunctionBeginUser;
  for (PetscInt64 blocks = parser->old ? GetCountLine(stream) : GetBlockCount(stream); blocks > 0; blocks--) {
    PetscInt64 count = 1, entity = 0;
    int parameters = 0;

    if (!parser->old) {
      const int dim = StreamGetInt(stream);
      entity = EntityId(dim, StreamGetInt(stream));
      parameters = StreamGetInt(stream) ? dim : 0;
      count = StreamGetCount(stream);
    }
    for (PetscInt64 i = 0; i < count; i++) PetscCall(ParseNodeTag(parser));
    for (PetscCount n = mesh->num_nodes - count; n < mesh->num_nodes; n++) {
      for (int d = 0; d < 3; d++) mesh->nodes[n].x[d] = StreamGetDouble(stream);
      mesh->nodes[n].entity = entity;
      StreamSkipDoubles(stream, parameters);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseNodeReference(Parser *parser, int32_t *node) {
  PetscFunctionBeginHot;
  PetscCall(PetscIdMapGet(parser->node_indices, StreamGetSize(&parser->stream), node));
  PetscCall(CheckIntact(parser, *node >= 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Leaves `type` alone if it is the one already.
static PetscErrorCode ParseType(Parser *parser, GmshType *type) {
  const int number = StreamGetInt(&parser->stream);

  PetscFunctionBeginHot;
  PetscCall(CheckIntact(parser, number > 0));
  if (number != type->number) PetscCall(GmshTypeFind(number, type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseElementNodes(Parser *parser, GmshType type, const int labels[]) {
  GmshElements *elements = &parser->mesh->elements[type.shape];

  PetscFunctionBeginHot;
  PetscCheck(elements->count == 0 || elements->type.number == type.number, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The mesh has %s elements of several orders; give them all the same",
             CurlewShapeGetCell(type.shape)->name);
  PetscCheck(elements->count < MAX_RANK_CELLS, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The mesh has more than %d elements, which one rank cannot read; use a coarser one", MAX_RANK_CELLS);
  elements->type = type;
  PetscCall(GrowArray(elements->count, sizeof(int32_t) * type.nodes, &elements->capacity, &elements->nodes));
  for (int n = 0; n < type.nodes; n++)
    PetscCall(ParseNodeReference(parser, &elements->nodes[elements->count * type.nodes + n]));
  for (; labels && *labels >= 0; labels++) {
    PetscCall(GrowArray(elements->num_tags, sizeof(GmshTag), &elements->tag_capacity, &elements->tags));
    elements->tags[elements->num_tags++] = (GmshTag){(int32_t)elements->count, *labels};
  }
  elements->count++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseElements(Parser *parser) {
  Stream *stream = &parser->stream;
  GmshType type = {0};

  PetscFunctionBeginUser;
  for (PetscInt64 blocks = GetBlockCount(stream); blocks > 0; blocks--) {
    const int dim = StreamGetInt(stream), tag = StreamGetInt(stream);
    int32_t run;

    PetscCall(ParseType(parser, &type));
    PetscCall(CheckIntact(parser, dim == CurlewShapeGetCell(type.shape)->dim));
    PetscCall(PetscIdMapGet(parser->label_runs, EntityId(dim, tag), &run));
    for (PetscInt64 count = StreamGetCount(stream); count > 0; count--) {
      StreamGetSize(stream);
      PetscCall(ParseElementNodes(parser, type, run < 0 ? NULL : parser->labels + run));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Of an element's tags only the first is a group. Binary files give the type once for a run of elements.
static PetscErrorCode ParseOldElements(Parser *parser) {
  Stream *stream = &parser->stream;
  PetscInt64 run = 0, tags = 0;
  GmshType type = {0};

  PetscFunctionBeginUser;
  for (PetscInt64 count = GetCountLine(stream); count > 0; count--, run--) {
    int labels[2] = {-1, -1};

    if (!parser->binary) StreamGetInt(stream);
    if (run <= 0) {
      PetscCall(ParseType(parser, &type));
      run = parser->binary ? StreamGetCount(stream) : 1;
      tags = StreamGetCount(stream);
    }
    if (parser->binary) StreamGetInt(stream);
    const int group = tags > 0 ? abs(StreamGetInt(stream)) : 0;
    for (PetscInt64 t = 1; t < tags; t++) StreamGetInt(stream);
    if (group) PetscCall(CellListGetLabel(parser->list, CurlewShapeGetCell(type.shape)->dim, group, NULL, labels));
    PetscCall(ParseElementNodes(parser, type, labels));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseLink(Parser *parser) {
  Stream *stream = &parser->stream;
  const int dim = StreamGetInt(stream), copy = StreamGetInt(stream), source = StreamGetInt(stream);
  const PetscInt64 entries = parser->old ? 16 * StreamAccept(stream, "Affine") : StreamGetCount(stream);
  GmshLink link = {.copy = EntityId(dim, copy), .source = EntityId(dim, source)};

  PetscFunctionBeginUser;
  PetscCall(CheckIntact(parser, entries == 0 || entries == 16));
  for (int i = 0; i < entries; i++) link.map[i / 4][i % 4] = StreamGetDouble(stream);
  for (PetscInt64 pairs = StreamGetCount(stream); pairs > 0; pairs--) {
    int32_t nodes[2];

    for (int i = 0; i < 2; i++) PetscCall(ParseNodeReference(parser, &nodes[i]));
    GmshMeshJoin(parser->mesh, &link, nodes[0], nodes[1]);
  }
  if (link.pairs == 0 && entries > 0) PetscCall(GmshMeshJoinByMap(parser->mesh, &link));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParsePeriodic(Parser *parser) {
  PetscFunctionBeginUser;
  parser->stream.binary &= !parser->old;
  for (PetscInt64 links = StreamGetCount(&parser->stream); links > 0; links--) PetscCall(ParseLink(parser));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Reads a section after its $, or skips it if it is of no use here.
static PetscErrorCode ParseSection(Parser *parser, bool periodic) {
  Stream *stream = &parser->stream;
  const char *name = parser->section;
  char end[LINE_SIZE + 4];

  PetscFunctionBeginUser;
  StreamGetLine(stream, sizeof parser->section, parser->section);
  PetscCall(PetscSNPrintf(end, sizeof end, "$End%s", name));
  PetscCheck(strcmp(name, "PartitionedEntities") != 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The mesh was partitioned by Gmsh; save it whole");
  parser->has_elements |= !strcmp(name, "Elements");
  const bool started = stream->size_bytes > 0;
  stream->binary = parser->binary;
  if (!started && !strcmp(name, "MeshFormat"))
    PetscCall(ParseFormat(parser));
  else if (started && !strcmp(name, "PhysicalNames"))
    PetscCall(ParseNames(parser));
  else if (started && !strcmp(name, "Entities"))
    PetscCall(ParseEntities(parser));
  else if (started && !strcmp(name, "Nodes"))
    PetscCall(ParseNodes(parser));
  else if (started && !strcmp(name, "Elements"))
    PetscCall(parser->old ? ParseOldElements(parser) : ParseElements(parser));
  else if (started && periodic && !strcmp(name, "Periodic"))
    PetscCall(ParsePeriodic(parser));
  else
    StreamSeek(stream, end);
  PetscCall(CheckIntact(parser, StreamAccept(stream, end)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseSections(Parser *parser, bool periodic) {
  Stream *stream = &parser->stream;

  PetscFunctionBeginUser;
  while (StreamAccept(stream, "$")) PetscCall(ParseSection(parser, periodic));
  PetscCheck(stream->size_bytes > 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The file is not a Gmsh mesh, which starts with $MeshFormat; save it in format 4.1 or 2.2");
  PetscCall(CheckIntact(parser, stream->next == stream->end));
  PetscCheck(
      parser->has_elements, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
      "The file has no cells, since it ends before any $Elements section; if it is not truncated, mesh the model "
      "before saving it");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GmshMeshParse(const char text[], size_t size, bool periodic, GmshMesh *mesh, CellList *list) {
  Parser parser = {.stream = {.next = text, .end = text + size}, .mesh = mesh, .list = list};

  PetscFunctionBeginUser;
  PetscCall(PetscIdMapCreate(&parser.node_indices));
  PetscCall(PetscIdMapCreate(&parser.label_runs));
  const PetscErrorCode outcome = ParseSections(&parser, periodic);
  PetscCall(PetscIdMapDestroy(&parser.node_indices));
  PetscCall(PetscIdMapDestroy(&parser.label_runs));
  PetscCall(PetscFree(parser.labels));
  PetscFunctionReturn(outcome);
}
