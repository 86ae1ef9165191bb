// Refuses pieces that overlap, or that touch without sharing nodes. Either would solve, to a wrong answer.
#include "mesh/forest.h"
#include "mesh/sources/contact/skin.h"
#include "mesh/sources/source.h"

static const char remedy[] =
    "fuse the pieces before meshing, with BooleanFragments, or with Coherence in Gmsh's built-in kernel";

typedef struct {
  char text[360];
} Whereabouts;

// "tet at (0.5, 0.25, 1) in region 'air', 7"
static Whereabouts Describe(const CellList *list, PetscInt cell) {
  PetscInt cell_in_set = cell;
  const CellSet *set = &list->sets[CellListLocate(list, &cell_in_set)];
  const char *separator = " in region";
  Whereabouts where;

  (void)snprintf(where.text, sizeof where.text, "%s", CellSetDescribe(set, cell_in_set).text);
  for (const Member *member = list->members; member < list->members + list->num_members; member++) {
    if (member->cell != cell || member->entity != WHOLE_CELL) continue;
    const GroupLabel *label = &list->labels[member->label];
    const size_t used = strlen(where.text);

    if (label->name)
      (void)snprintf(where.text + used, sizeof where.text - used, "%s '%s'", separator, label->name);
    else
      (void)snprintf(where.text + used, sizeof where.text - used, "%s %d", separator, label->number);
    separator = ",";
  }
  return where;
}

PetscErrorCode RefuseOverlap(const CellList *list, PetscInt cell, PetscInt other) {
  PetscFunctionBeginUser;
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_USER_INPUT, "The %s overlaps the %s; %s", Describe(list, cell).text,
          Describe(list, other).text, remedy);
}

static PetscErrorCode RefuseTouch(const CellList *list, PetscInt cell, PetscInt other) {
  PetscFunctionBeginUser;
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
          "The %s touches the %s without sharing its nodes; %s. If a slit is meant, put both its faces in a physical "
          "group",
          Describe(list, cell).text, Describe(list, other).text, remedy);
}

// What is known of a panel once it has met its neighbours.
typedef struct {
  bool suspect;      // it may meet an earlier one
  int32_t crossed;   // a panel that this one crosses, or -1
  unsigned pinched;  // a bit for each corner
  bool exposed;      // of a shell's first panel: some cell of the shell is under no other
} PanelState;

typedef struct {
  Skin skin;
  PanelState *verdicts;
  int32_t *shells;  // a forest of the panels, with a tree for each connected boundary
  bool *on_slit;    // by entity, for vertices
} Survey;

static bool ShareRim(const Panel *a, const Panel *b) {
  const unsigned shared = PanelFindSharedCorners(a, b);

  return (shared & (shared - 1)) != 0;  // two corners, which in 2D stand over one vertex
}

// A panel that is pinched at every corner is one side of a curved interface whose nodes were merged, and whose other
// side has more of them.
static PetscErrorCode Record(Survey *survey, int32_t index, int32_t other_index, Contact contact) {
  const Panel *panel = &survey->skin.panels[index], *other = &survey->skin.panels[other_index];
  PanelState *verdict = &survey->verdicts[index];

  PetscFunctionBeginHot;
  if (contact == OVERLAPPING) PetscCall(RefuseOverlap(survey->skin.list, panel->cell, other->cell));
  if (contact == CROSSING) verdict->crossed = other_index;
  if (contact == PINCHED) verdict->pinched |= PanelFindSharedCorners(panel, other);
  if (contact != TOUCHING && (contact != PINCHED || verdict->pinched != (1U << panel->count) - 1))
    PetscFunctionReturn(PETSC_SUCCESS);
  if (!panel->intended || !other->intended) PetscCall(RefuseTouch(survey->skin.list, panel->cell, other->cell));
  for (int c = 0; c < panel->count; c++) survey->on_slit[panel->vertices[c]] = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Screen(Survey *survey, int32_t index) {
  const Skin *skin = &survey->skin;
  const Panel *panel = &skin->panels[index];
  bool suspect = false;

  for (BoxSearch near = SkinSearchNear(skin, panel); BoxSearchNext(&near);) {
    if (near.item >= index) continue;
    if (ShareRim(panel, &skin->panels[near.item])) ForestJoin(survey->shells, index, near.item);
    suspect = suspect || PanelsMayMeet(panel, &skin->panels[near.item]);
  }
  survey->verdicts[index] = (PanelState){.suspect = suspect, .crossed = -1};
}

static PetscErrorCode MeetNeighbours(Survey *survey, int32_t index) {
  const Skin *skin = &survey->skin;
  const Panel *panel = &skin->panels[index];

  PetscFunctionBeginHot;
  for (BoxSearch near = SkinSearchNear(skin, panel); BoxSearchNext(&near);) {
    Contact contact;

    if (near.item >= index) continue;
    PetscCall(PanelsGetContact(skin, panel, &skin->panels[near.item], &contact));
    if (contact == APART) continue;
    PetscCall(Record(survey, index, near.item, contact));
    PetscCall(Record(survey, near.item, index, contact));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool BordersSlit(const Survey *survey, const Panel *panel) {
  bool borders = false;

  for (int v = 0; v < panel->map->reference->vertices; v++) borders |= survey->on_slit[panel->cell_entities[v]];
  return borders;
}

// The faces of a curved slit cross each other where they are faceted differently, and so do the panels round them.
static PetscErrorCode CheckCrossings(const Survey *survey) {
  const Skin *skin = &survey->skin;

  PetscFunctionBeginUser;
  for (int32_t p = 0; p < skin->count; p++) {
    if (survey->verdicts[p].crossed < 0) continue;
    const Panel *panel = &skin->panels[p], *other = &skin->panels[survey->verdicts[p].crossed];

    if (!BordersSlit(survey, panel) || !BordersSlit(survey, other))
      PetscCall(RefuseOverlap(skin->list, panel->cell, other->cell));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A shell that crosses no other is inside a piece everywhere, or nowhere.
static PetscErrorCode CheckNesting(Survey *survey) {
  const Skin *skin = &survey->skin;

  PetscFunctionBeginUser;
  for (int32_t p = 0; p < skin->count; p++) {
    PanelState *shell = &survey->verdicts[ForestFindRoot(survey->shells, p)];

    if (!shell->exposed) shell->exposed = SkinSeemsExposed(skin, &skin->panels[p]);
  }
  for (int32_t p = 0; p < skin->count; p++) {
    PetscInt cover;

    if (survey->shells[p] != p || survey->verdicts[p].exposed) continue;
    PetscCall(SkinFindCover(skin, &skin->panels[p], &cover));
    if (cover >= 0) PetscCall(RefuseOverlap(skin->list, skin->panels[p].cell, cover));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Judge(Survey *survey) {
  PetscFunctionBeginUser;
  for (int32_t p = 0; p < survey->skin.count; p++) survey->shells[p] = p;
  PARALLEL_BATCHES(p, survey->skin.count) Screen(survey, (int32_t)p);
  for (int32_t p = 0; p < survey->skin.count; p++) {
    if (survey->verdicts[p].suspect) PetscCall(MeetNeighbours(survey, p));
  }
  PetscCall(CheckCrossings(survey));
  PetscCall(CheckNesting(survey));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckPieces(const CellList *list, const int8_t handedness[]) {
  Survey survey;

  PetscFunctionBeginUser;
  PetscCall(SkinCreate(list, handedness, &survey.skin));
  PetscCall(PetscMalloc3(survey.skin.count, &survey.verdicts, survey.skin.count, &survey.shells,
                         list->topology.entities, &survey.on_slit));
  ParallelFill(survey.on_slit, false, list->topology.entities);
  const PetscErrorCode outcome = Judge(&survey);
  PetscCall(PetscFree3(survey.verdicts, survey.shells, survey.on_slit));
  PetscCall(SkinDestroy(&survey.skin));
  PetscFunctionReturn(outcome);
}
