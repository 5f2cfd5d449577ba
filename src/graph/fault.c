// Builds the fault record for a gather or an update, and words a fault as a message.
#include "graph/fault.h"

#include "base/text.h"

#include <inttypes.h>

static void describe_index(lz_fault fault, lz_fault_text *text) {
    // Recovers the index that the user wrote. A negative position must come from a negative index
    // that had the length added, unless it is so low that no such sum could give it.
    const bool from_end = fault.position < 0 && fault.position >= INT64_MIN + fault.length;
    const int64_t index = fault.position - (from_end ? fault.length : 0);
    if (fault.position == LZ_NO_POSITION)
        lz_print(text->chars, sizeof text->chars,
                 "an index is huge, or a slice is cut short, on an axis of length %" PRId64,
                 fault.length);
    else if (fault.span == 1)
        lz_print(text->chars, sizeof text->chars,
                 "index %" PRId64 " is out of range for an axis of length %" PRId64, index,
                 fault.length);
    else
        lz_print(text->chars, sizeof text->chars,
                 "%" PRId64 " positions from index %" PRId64
                 " are out of range for an axis of length %" PRId64,
                 fault.span, index, fault.length);
}

lz_fault_text lz_describe_fault(lz_fault fault) {
    lz_fault_text text = {""};
    switch (fault.kind) {
    case LZ_FAULT_NONE: break;
    case LZ_FAULT_INDEX: describe_index(fault, &text); break;
    case LZ_FAULT_NEGATIVE_POWER:
        return (lz_fault_text){"an integer is raised to a negative integer power"};
    }
    return text;
}

lz_fault lz_index_fault(const lz_node *node, int64_t position) {
    const int axis = node->as.axis;
    lz_fault fault = {LZ_FAULT_INDEX, node->as.origin, position, 1, node->operands[0]->shape[axis]};
    if (node->op == LZ_OP_UPDATE) {
        fault.span = node->operands[1]->shape[axis];
    } else if (node->number_count) { // the operand's axis counts windows
        fault.span = node->numbers[0];
        fault.length += fault.span > 0 ? fault.span - 1 : 0;
    }
    return fault;
}
