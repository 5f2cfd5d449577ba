// Makes `x += y` reach every name and view that shares x's memory, although tensors never change.
//
// An lz_array stands for one NumPy array, and holds the tensor that is its contents just now. Views
// form a tree under the array that owns the memory. An update replaces one array's tensor and marks
// all the others out of date. When one of those is read, the update is written back up the tree,
// and the view is taken again on the way down. So a program that updates nothing pays for none of
// this.
//
// An update cannot be followed through every view: whether NumPy's reshape copies, for example,
// depends on strides. The arrays on the far side of such a view are lost, and reading one is
// refused.
#include "formats/program/program.h"

struct lz_array {
    lz_tensor *tensor; // NULL once it is lost
    int64_t version;   // the owner's `updates` when the tensor was last right
    lz_array *owner, *base;
    lz_view view; // of the base

    // Only an owner has these.
    int64_t updates;
    lz_array *updated; // the last array to be updated, until that is written back
};

lz_value lz_array_value(lz_program *p, const char *at, lz_tensor *t) {
    lz_array *array = LZ_NEW(&p->arena, lz_array, 1);
    *array = (lz_array){.tensor = t, .owner = array};
    return (lz_value){LZ_VALUE_TENSOR, at, .tensor = t, .array = array};
}

lz_value lz_view_value(lz_program *p, lz_value base, lz_tensor *t, lz_view view) {
    const lz_value v = lz_array_value(p, base.at, t);
    v.array->view = view;
    if (base.array) {
        v.array->base = base.array;
        v.array->owner = base.array->owner;
        v.array->version = base.array->version;
        v.array->view.read_only |= base.array->view.read_only;
    }
    return v;
}

// A view's contents, given its base's. NULL if they cannot be told.
static lz_tensor *taken_again(lz_program *p, const char *at, lz_view view, lz_tensor *whole) {
    if (whole && view.path)
        return lz_read_path(p, whole, view.path);
    return whole && view.transpose ? lz_checked(p, at, view.transpose(whole)) : NULL;
}

// A base's contents once a view of it holds `part`. NULL if they cannot be told.
static lz_tensor *written_back(lz_program *p, const char *at, lz_view view, lz_tensor *whole,
                               lz_tensor *part) {
    if (whole && part && view.path)
        return lz_checked(p, at, lz_write_path(p, whole, view.path, part));
    return part && view.transpose ? lz_checked(p, at, view.transpose(part)) : NULL;
}

static void write_back(lz_program *p, const char *at, lz_array *owner) {
    for (const lz_array *part = owner->updated; part && part->base; part = part->base) {
        lz_count_items(p, at, 1);
        part->base->tensor = written_back(p, at, part->view, part->base->tensor, part->tensor);
        part->base->version = owner->updates;
    }
    owner->updated = NULL;
}

static void bring_up_to_date(lz_program *p, const char *at, lz_array *array) {
    const int64_t version = array->owner->updates;
    write_back(p, at, array->owner);
    for (; array->version != version; array = array->base)
        LZ_PUSH(&p->arena, p->stale_views, array);
    lz_count_items(p, at, p->stale_views.count);
    while (p->stale_views.count) {
        lz_array *part = p->stale_views.items[--p->stale_views.count];
        part->tensor = taken_again(p, at, part->view, part->base->tensor);
        part->version = version;
    }
}

lz_tensor *lz_contents(lz_program *p, lz_value v) {
    if (!v.array)
        return v.tensor;
    if (v.array->version != v.array->owner->updates)
        bring_up_to_date(p, v.at, v.array);
    if (!v.array->tensor)
        lz_reject_text(p, v.at, LZ_ERROR_SYNTAX,
                       "this array may share memory with one that was updated in place; write "
                       "that update as a = a + b, or make the view with .copy()");
    return v.array->tensor;
}

void lz_overwrite(lz_program *p, lz_value v, lz_tensor *t) {
    if (v.array->view.read_only)
        lz_reject_text(p, v.at, LZ_ERROR_VALUE, "this view is read-only; write a = a + b");
    // An earlier update that is still to be written back is at or above this array, since reading
    // any other would have written it back. So it goes up the tree with this one.
    lz_array *owner = v.array->owner;
    v.array->tensor = t;
    v.array->version = ++owner->updates;
    owner->updated = v.array;
}
