#include "api/common/common.h"
#include "core/ipc/shared_event.h"

Status find_event(cudaEvent_t handle, Event **event) {
    return check(handle_is(handle, HANDLE_EVENT), ERROR_INVALID_HANDLE) ?: STORE(event, (Event *)handle);
}

static Status enter_event(Caller caller, cudaEvent_t handle, Event **event) {
    return enter(caller) ?: find_event(handle, event);
}

Status api_event_create_with_flags(Caller caller, cudaEvent_t *handle, unsigned flags) {
    bool timed = !(flags & cudaEventDisableTiming);
    bool is_sane = flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess) &&
                   !(timed && flags & cudaEventInterprocess);
    Event *event;
    return STEPS(enter(caller), valid(is_sane && handle),
                 flags & cudaEventInterprocess ? shared_event_create(&event) : STORE(&event, event_create(timed)),
                 STORE(handle, (cudaEvent_t)event));
}

Status api_event_create(Caller caller, cudaEvent_t *handle) {
    return api_event_create_with_flags(caller, handle, 0);
}

Status api_event_destroy(Caller caller, cudaEvent_t handle) {
    Event *event;
    return enter_event(caller, handle, &event) ?: DO(event_destroy(event));
}

Status api_event_record_with_flags(Caller caller, cudaEvent_t handle, cudaStream_t in, unsigned flags) {
    Event *event;
    Stream *stream;
    return STEPS(enter_event(caller, handle, &event), find_stream(caller, in, &stream),
                 valid(flags <= cudaEventRecordExternal), event_record(event, stream, flags));
}

Status api_event_record(Caller caller, cudaEvent_t handle, cudaStream_t stream) {
    return api_event_record_with_flags(caller, handle, stream, 0);
}

Status api_stream_wait_event(Caller caller, cudaStream_t in, cudaEvent_t handle, unsigned flags) {
    Event *event;
    Stream *stream;
    return STEPS(enter_stream(caller, in, &stream), find_event(handle, &event), valid(flags <= cudaEventWaitExternal),
                 event_wait(event, stream, flags));
}

Status api_event_query(Caller caller, cudaEvent_t handle) {
    Event *event;
    return enter_event(caller, handle, &event) ?: event_query(event);
}

Status api_event_synchronize(Caller caller, cudaEvent_t handle) {
    Event *event;
    return enter_event(caller, handle, &event) ?: event_synchronize(event);
}

Status api_event_elapsed_time(Caller caller, float *milliseconds, cudaEvent_t from, cudaEvent_t to) {
    Event *start, *end;
    return STEPS(enter_event(caller, from, &start), find_event(to, &end), valid(milliseconds),
                 event_elapsed(start, end, milliseconds));
}
