// Augmented assignment: `a += b` and its like. Arrays and lists change in place, where other names
// see it. Numbers, NumPy's scalars and tuples are replaced.
#include "formats/program/program.h"
#include "graph/build.h"

// The order in which NumPy's "same kind" rule lets values be stored.
static int kind_order(lz_dtype dtype) {
    return (int)(lz_is_kind(dtype, LZ_KIND_UNSIGNED) ? LZ_KIND_BOOL : lz_dtypes[dtype].kind) -
           (dtype == LZ_BOOL);
}

static void update_array(lz_program *p, lz_pending infix, lz_value a, lz_value result) {
    const lz_node *before = lz_node_in(p, a.tensor), *after = lz_node_in(p, result.tensor);
    const bool same_shape = lz_has_shape(after, before->shape, before->rank);
    if (!same_shape || kind_order(after->dtype) > kind_order(before->dtype))
        lz_reject_text(p, infix.at, same_shape ? LZ_ERROR_DTYPE : LZ_ERROR_SHAPE,
                       "'%s=' cannot store %s in %s; write a = a %s b", infix.what->symbol,
                       lz_describe_value(p, result), lz_describe_value(p, a), infix.what->symbol);
    lz_overwrite(p, a, lz_checked(p, infix.at, lz_astype(result.tensor, before->dtype)));
}

// Names find a list's items through p->lists, but a tuple or list that holds it has them directly.
static lz_value update_list(lz_program *p, lz_pending infix, lz_value a, lz_value result) {
    lz_list *list = &p->lists.items[a.list];
    if (list->is_item)
        lz_reject_text(p, infix.at, LZ_ERROR_SYNTAX,
                       "this list is an item of another, which would change too; write a = a %s b",
                       infix.what->symbol);
    list->items = result.items;
    list->count = result.count;
    result.list = a.list;
    return result;
}

lz_value lz_apply_in_place(lz_program *p, lz_pending infix, lz_value a, lz_value b) {
    if (a.kind == LZ_VALUE_LIST && b.kind == LZ_VALUE_TUPLE) // which `+` alone refuses
        b.kind = LZ_VALUE_LIST;
    const lz_value result = lz_apply_infix(p, infix, a, b);
    if (a.kind == LZ_VALUE_LIST && result.kind == LZ_VALUE_LIST)
        return update_list(p, infix, a, result);
    if (!lz_is_array(a))
        return result;
    update_array(p, infix, a, result);
    return a;
}
