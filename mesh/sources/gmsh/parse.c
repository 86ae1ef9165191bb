// Finds a Gmsh file's format and its sections.
#include "mesh/sources/gmsh/parser.h"

PetscErrorCode ParserCheckIntact(const GmshParser *parser, bool intact) {
  PetscFunctionBeginHot;
  PetscCheck(intact && !parser->stream.failed, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The file is truncated or damaged in its $%.40s section; save it again", parser->section);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscInt64 ParserGetBlockCount(GmshParser *parser) {
  const PetscInt64 blocks = StreamGetCount(&parser->stream);

  for (int i = 0; i < (parser->version == VERSION_4_0 ? 1 : 3); i++) StreamGetSize(&parser->stream);
  return blocks;
}

PetscErrorCode ParseEntityReference(GmshParser *parser, int *dim, int *tag, ModelEntity **entity) {
  const int first = StreamGetInt(&parser->stream), second = StreamGetInt(&parser->stream);

  PetscFunctionBeginHot;
  *dim = parser->version == VERSION_4_0 ? second : first;
  *tag = parser->version == VERSION_4_0 ? first : second;
  PetscCall(ParserCheckIntact(parser, *dim >= 0 && *dim <= 3));
  *entity = ParserFindEntity(parser, EntityId(*dim, *tag));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RefuseVersion(double version) {
  PetscFunctionBeginUser;
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
          "The file is in Gmsh format %.1f, which is not supported; convert it with gmsh FILE -save -format msh41 -o "
          "NEW.msh",
          version);
}

static PetscErrorCode ParseFormat(GmshParser *parser) {
  GmshStream *stream = &parser->stream;
  const double version = StreamGetDouble(stream);

  PetscFunctionBeginUser;
  parser->binary = StreamGetInt(stream) != 0;
  const PetscInt64 bytes = StreamGetCountLine(stream);
  PetscCall(ParserCheckIntact(parser, bytes == 4 || bytes == 8));
  if (!(version >= 2 && version < 3) && version != 4 && version != 4.1 && version != 4.2)
    PetscCall(RefuseVersion(version));
  parser->version = version < 3 ? VERSION_2 : version == 4 ? VERSION_4_0 : VERSION_4_1;
  parser->lists_embedded = version == 4.2;
  stream->size_bytes = parser->version == VERSION_2 ? 4 : (int)bytes;
  stream->binary = parser->binary;
  PetscCheck(!parser->binary || StreamGetInt(stream) == 1 || stream->failed, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The file was written with another byte order; save it as text");
  if (!parser->binary) PetscCall(WordIndexCreate(stream->next - 1, stream->end - stream->next + 1, &parser->words));
  stream->index = &parser->words;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Binary version 4.0 counts in longs, and does not say that they had 4 bytes on Windows. The first counts tell, since
// those of 8 bytes have upper halves of zero.
static void MeasureLongs(GmshStream *stream) {
  GmshStream ahead = *stream;
  int halves[4];

  for (int i = 0; i < 4; i++) halves[i] = StreamGetInt(&ahead);
  stream->size_bytes = halves[1] || halves[3] ? 4 : 8;
}

// Passes over a section that is of no use here, and any before the format.
static PetscErrorCode ParseContents(GmshParser *parser, const char end[]) {
  const char *name = parser->stream.size_bytes > 0 ? parser->section : "";
  const bool old = parser->version == VERSION_2;

  if (parser->stream.size_bytes == 0 && !strcmp(parser->section, "MeshFormat")) return ParseFormat(parser);
  if (parser->binary && parser->version == VERSION_4_0 && (!strcmp(name, "Entities") || !strcmp(name, "Nodes")))
    MeasureLongs(&parser->stream);
  if (!strcmp(name, "PhysicalNames")) return ParseNames(parser);
  if (!old && !strcmp(name, "Entities")) return ParseEntities(parser, false);
  if (!old && !strcmp(name, "PartitionedEntities")) return ParsePartitionedEntities(parser);
  if (!strcmp(name, "Nodes")) return ParseNodes(parser, false);
  if (old && !strcmp(name, "ParametricNodes")) return ParseNodes(parser, true);
  if (!strcmp(name, "Elements")) return ParseElements(parser);
  if (parser->periodic && !strcmp(name, "Periodic")) return ParsePeriodic(parser);
  StreamSeek(&parser->stream, end);
  return PETSC_SUCCESS;
}

// Reads a section after its $.
static PetscErrorCode ParseSection(GmshParser *parser) {
  GmshStream *stream = &parser->stream;
  const char *name = parser->section;
  char end[LINE_SIZE + 4];

  PetscFunctionBeginUser;
  StreamGetLine(stream, sizeof parser->section, parser->section);
  if (stream->size_bytes == 0 && (!strcmp(name, "NOD") || !strcmp(name, "NOE"))) PetscCall(RefuseVersion(1));
  PetscCall(PetscSNPrintf(end, sizeof end, "$End%s", name));
  stream->binary = parser->binary;
  PetscCall(ParseContents(parser, end));
  PetscCall(ParserCheckIntact(parser, StreamAccept(stream, end)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Like Gmsh, this passes over any lines between sections.
static PetscErrorCode ParseSections(GmshParser *parser) {
  GmshStream *stream = &parser->stream;
  char rest[1];

  PetscFunctionBeginUser;
  StreamAccept(stream, "\xEF\xBB\xBF");  // an editor's byte-order mark
  while (stream->next < stream->end) {
    if (StreamAccept(stream, "$"))
      PetscCall(ParseSection(parser));
    else
      StreamGetLine(stream, sizeof rest, rest);
  }
  PetscCheck(stream->size_bytes > 0, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The file is not a Gmsh mesh, which starts with $MeshFormat; save it in format 4.1 or 2.2");
  PetscCheck(
      parser->has_elements, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
      "The file has no cells, since it ends before any $Elements section; if it is not truncated, mesh the model "
      "before saving it");
  PetscCall(ParserFinishModel(parser));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CellListParseGmsh(const char text[], size_t size, bool periodic, CellList *list) {
  GmshMesh mesh = {0};
  GmshParser parser = {.stream = {.next = text, .end = text + size}, .periodic = periodic, .mesh = &mesh, .list = list};

  PetscFunctionBeginUser;
  PetscErrorCode outcome = ParseSections(&parser);
  PetscCall(PetscFree(parser.words.words_before));
  PetscCall(PetscFree(parser.listed));
  PetscCall(PetscFree(parser.node_indices.slots));
  PetscCall(PetscFree(parser.entity_indices.slots));
  PetscCall(PetscFree(parser.aliases.slots));
  PetscCall(PetscFree(parser.entities));
  PetscCall(PetscFree(parser.labels));
  if (!outcome) outcome = GmshMeshListCells(&mesh, list);
  for (int shape = CURLEW_POINT; shape < CURLEW_NUM_SHAPES; shape++) {
    PetscCall(PetscFree(mesh.elements[shape].nodes));
    PetscCall(PetscFree(mesh.elements[shape].tags));
  }
  PetscCall(PetscFree(mesh.nodes));
  PetscFunctionReturn(outcome);
}
