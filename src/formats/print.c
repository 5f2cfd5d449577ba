// lz_to_text takes a tensor and gives the text that NumPy's print would, with its default options.
//
// A large array is first cut down to its edges in the graph, so only the elements that are shown
// are read. element_text.c formats those, and this file adds the brackets, line breaks and "...".
#include "formats/element_text.h"
#include "graph/graph.h"
#include "runtime/memory.h"

#include <lazuli/lazuli.h>
#include <string.h>

enum {
    LINE_WIDTH = 75,
    MOST_IN_FULL = 1000, // elements; a larger array shows only its edges
    EDGE = 3,            // items at each end of an axis
};

typedef struct printer {
    lz_tensor *shown;
    bool cut[LZ_MAX_RANK]; // the axes whose middle is shown as "..."
    lz_status status;
    lz_arena scratch;
    const char **next_element;
    lz_text text;
    const char *reply;
} printer;

static lz_tensor *edges_of(lz_tensor *t, bool *cut) {
    const bool large = lz_size(t) > MOST_IN_FULL;
    for (int axis = 0; large && axis < lz_rank(t); axis++) {
        int64_t kept[2 * EDGE];
        cut[axis] = lz_shape(t)[axis] > LZ_COUNT_OF(kept);
        for (int i = 0; i < LZ_COUNT_OF(kept); i++)
            kept[i] = i < EDGE ? i : lz_shape(t)[axis] - LZ_COUNT_OF(kept) + i;
        if (cut[axis])
            t = lz_take(
                t, axis,
                lz_from_data(lz_context_of(t), kept, LZ_INT64, LZ_SHAPE(LZ_COUNT_OF(kept))));
    }
    return t;
}

static void print_row(printer *p, int axis) {
    // NumPy leaves room at the end of the line for as many closing brackets as are open.
    const int indent = axis + 1, room = LINE_WIDTH - indent;
    const int64_t count = lz_shape(p->shown)[axis] + p->cut[axis];
    int column = indent;
    for (int64_t i = 0; i < count; i++) {
        const char *element = p->cut[axis] && i == EDGE ? "..." : *p->next_element++;
        if (i && column + (int)strlen(element) > room) {
            while (p->text.chars[p->text.length - 1] == ' ')
                p->text.length--;
            lz_append(&p->text, "\n%*s", indent, "");
            column = indent;
        }
        lz_append(&p->text, "%s%s", element, i + 1 < count ? " " : "");
        column += (int)strlen(element) + 1;
    }
}

static void print_axis(printer *p, int axis) {
    static const char newlines[LZ_MAX_RANK] = "\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n";
    const int inner_axes = lz_rank(p->shown) - 1 - axis;
    lz_append(&p->text, "[");
    if (!inner_axes)
        print_row(p, axis);
    for (int64_t i = 0; inner_axes && i < lz_shape(p->shown)[axis] + p->cut[axis]; i++) {
        if (i)
            lz_append(&p->text, "%.*s%*s", inner_axes, newlines, axis + 1, "");
        if (p->cut[axis] && i == EDGE)
            lz_append(&p->text, "...");
        else
            print_axis(p, axis + 1);
    }
    lz_append(&p->text, "]");
}

static void print(void *state) {
    printer *p = state;
    const lz_dtype dtype = lz_dtype_of(p->shown), wide = lz_widest(dtype);
    const int64_t count = lz_size(p->shown);
    lz_tensor *widened = lz_astype(p->shown, wide);
    p->status = lz_check(widened);
    if (p->status != LZ_OK)
        return;
    lz_word *elements = lz_arena_allocate(&p->scratch, (size_t)count * lz_dtype_size(wide));
    p->status = lz_read(widened, elements, wide, count);
    if (p->status != LZ_OK)
        return;
    if (!count) {
        lz_append(&p->text, "[]");
    } else if (!lz_rank(p->shown)) {
        lz_append(&p->text, "%s", lz_format_scalar(&p->scratch, elements, dtype));
    } else {
        p->next_element = lz_format_elements(&p->scratch, elements, count, dtype);
        print_axis(p, 0);
    }
    p->reply =
        lz_arena_copy(lz_reply_arena(lz_context_of(p->shown)), p->text.chars, p->text.length + 1);
}

lz_status lz_to_text(lz_tensor *t, const char **text) {
    if (text)
        *text = "";
    const lz_status status = lz_check(t);
    if (status != LZ_OK)
        return status;
    lz_graph *graph = lz_graph_of_tensors(&t, 1);
    if (!text)
        return lz_fail(&graph->error, LZ_ERROR_ARGUMENT, "lz_to_text: text is NULL");

    const lz_scope scope = lz_scope_begin(lz_context_of(t));
    printer p = {.scratch = {.heap = &graph->heap}, .text = {.arena = &p.scratch}, .reply = ""};
    p.shown = edges_of(t, p.cut);
    if (!lz_try(&graph->heap, print, &p))
        p.status = lz_fail(&graph->error, LZ_ERROR_MEMORY, "lz_to_text: out of memory");
    lz_arena_clear(&p.scratch);
    lz_scope_end(scope);
    *text = p.reply;
    return p.status;
}
