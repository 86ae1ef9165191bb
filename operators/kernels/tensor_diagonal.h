// The diagonal on tensor cells. Each quantity of a basis function (its value, or a derivative along one axis) is a
// product over the axes, and so is the product of two quantities. So each pair of them costs one transposed
// interpolation, with the entrywise products of their tables.
//
// Only passive inputs are loaded. ACTIVE_INPUT and ACTIVE_OUTPUT share their basis; the latter writes a cell vector.

enum { VALUE_QUANTITY = 3 };  // the others are numbered by axis

// The slot that a part's quantity feeds, or UNUSED.
INLINE int QuantitySlot(const OperandShape operand, int part, int quantity) {
  if (quantity == VALUE_QUANTITY) return operand.value_slot == UNUSED ? UNUSED : operand.value_slot + part;
  return NeedsDerivative(operand, CELL_DIM, part, quantity) ? DerivativeSlot(operand, CELL_DIM, part, quantity)
                                                            : UNUSED;
}

INLINE real QuantitySign(const OperandShape operand, int part, int quantity) {
  return quantity != VALUE_QUANTITY && DerivativeIsSubtracted(operand, part, quantity) ? -1 : 1;
}

typedef struct {
  int part, trial, test;
} QuantityPair;

// `plain_tables` holds values, derivatives and open values, each as [point][line_nodes].
INLINE void ContractPair(const QuantityPair pair, int axis, const reals *at_points, reals *at_nodes) {
  const OperandShape operand = operand_shapes[ACTIVE_OUTPUT];
  if (axis >= CELL_DIM) {
    at_nodes[0] = at_points[0];
    return;
  }
  const int size = LINE_POINTS * operand.line_nodes, values = IsOpen(operand, pair.part, axis) ? 2 * size : 0;
  const real *trial = plain_tables + (pair.trial == axis ? size : values);
  const real *test = plain_tables + (pair.test == axis ? size : values);
  UNROLLED(p, operand.line_nodes) {
    at_nodes[p] = EmptySum();
    UNROLLED(q, LINE_POINTS)
      at_nodes[p] += trial[q * operand.line_nodes + p] * test[q * operand.line_nodes + p] * at_points[q];
  }
}

INLINE void WeighPairAlongX(const CellBatch batch, const QuantityPair pair, int cube) {
  const OperandShape operand = operand_shapes[ACTIVE_OUTPUT];
  const int trial_slot = QuantitySlot(operand_shapes[ACTIVE_INPUT], pair.part, pair.trial);
  const int test_slot = QuantitySlot(operand, pair.part, pair.test);
  const real sign = QuantitySign(operand, pair.part, pair.trial) * QuantitySign(operand, pair.part, pair.test);
  FOR_LINES(line, batch, operand, 0) {
    reals in[LINE_POINTS][INPUT_SLOTS], out[OUTPUT_SLOTS], at_points[LINE_SIZE], at_nodes[LINE_SIZE];
    LineMap map;
    CLEAR_INPUTS(in);
    EACH_INPUT_OPERAND(ALONG_X)
    MapLine(batch, line, &map);
    ROLLED(q, LINE_POINTS) {
      UNROLLED(slot, INPUT_SLOTS)
        if (slot == trial_slot) in[q][slot] = InAllLanes(sign);
      EvaluateOnLine(batch, &map, q, in[q], out);
      UNROLLED(slot, OUTPUT_SLOTS)
        if (slot == test_slot) at_points[q] = out[slot];
    }
    ContractPair(pair, 0, at_points, at_nodes);
    WriteLine(LineInCube(batch, cube, line, 0), operand.line_nodes, at_nodes);
  }
}

INLINE void AddPair(CellBatch batch, const QuantityPair pair) {
  const OperandShape operand = operand_shapes[ACTIVE_OUTPUT];
  const int cube = CUBE_COUNT - 1;
  reals at_points[LINE_SIZE], at_nodes[LINE_SIZE];
  FOR_PLANES(batch) WeighPairAlongX(batch, pair, cube);
  FinishPass(false);
  FOR_PLANES(batch)
    FOR_LINES(line, batch, operand, 1) {
      ReadLine(LineInCube(batch, cube, line, 1), POINTS_Y, at_points);
      ContractPair(pair, 1, at_points, at_nodes);
      WriteLine(LineInCube(batch, cube, line, 1), NodesAlong(operand, 1), at_nodes);
    }
  FinishPass(false);
  FOR_LINES(line, batch, operand, 2) {
    if (!HasLine(operand, pair.part, line, 2)) continue;
    ReadLine(LineInCube(batch, cube, line, 2), POINTS_Z, at_points);
    ContractPair(pair, 2, at_points, at_nodes);
    for (int z = 0; z < RuleAlong(operand, pair.part, 2).nodes; z++) {
      ScatterLanes(batch.args, ACTIVE_OUTPUT, batch.first_cell + line.slot, pair.part / operand.value_size,
                   NodeOnLine(operand, pair.part, line, z), 0, at_nodes[z]);
    }
  }
  FinishPass(false);
}

INLINE reals RunBatch(CellBatch batch) {
  LoadBatch(batch);
  FOR_PLANES(batch) InterpolatePlanes(batch);
  ROLLED(n, PartCount(operand_shapes[ACTIVE_OUTPUT]) * 16) {
    const QuantityPair pair = {n / 16, n / 4 % 4, n % 4};
    if (QuantitySlot(operand_shapes[ACTIVE_INPUT], pair.part, pair.trial) != UNUSED &&
        QuantitySlot(operand_shapes[ACTIVE_OUTPUT], pair.part, pair.test) != UNUSED)
      AddPair(batch, pair);
  }
  return EmptySum();
}
