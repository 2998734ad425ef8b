// Drives a top module of bench.py through the turns of sim/turns.py.
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "Vtop.h"

// On a little-endian machine, a Verilated port of any width is laid out as our rows of bytes are.
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only little-endian machines are supported");

struct Turn {
    int64_t config, first, count, from_reset;
};

// Where a call stopped, so that the next can go on.
struct Progress {
    int64_t turn, vector, responses;
};

enum Outcome { kDone, kPaused, kNeverReady };

struct Bench {
    VerilatedContext context;
    Vtop top{(context.threads(1), &context)};
    std::vector<uint8_t> held;
    size_t cycles = 0;

    void toggle(CData& port) {
        port ^= 1;
        top.eval();
        ++cycles;
    }

#if EVOHW_PACED
    void pulse(CData& port) {
        port = 1;
        toggle(top.step);
        port = 0;
    }

    void begin(const uint8_t* config, size_t size, bool from_reset) {
        const bool known = !held.empty();
        for (size_t address = 0; address < size; ++address) {
            if (known && held[address] == config[address]) continue;
            top.address_in = address;
            top.byte_in = config[address];
            pulse(top.write_in);
        }
        held.assign(config, config + size);
        if (from_reset) pulse(top.clear_in);
    }

    bool apply(size_t patience) {
        pulse(top.valid_in);
        do toggle(top.step);
        while (!top.ready && --patience);
        return top.ready;
    }
#else
    bool downloading = false;

    void begin(const uint8_t* config, size_t size, bool from_reset) {
        std::memcpy(&top.configuration, config, size);
        top.rst = from_reset;
        downloading = true;
    }

    // A step also ends the last vector's cycle, which must see the old configuration.
    bool apply(size_t) {
        toggle(top.step);
        if (downloading) toggle(top.download);
        top.rst = downloading = false;
        return true;
    }
#endif
};

extern "C" EVOHW_EXPORT Bench* open_bench() {
    Bench* bench = new Bench;
    bench->top.eval();
    return bench;
}

extern "C" EVOHW_EXPORT void close_bench(Bench* bench) {
    bench->top.final();
    delete bench;
}

// Pauses after about `budget` cycles. `patience` is the most that a vector may take.
extern "C" EVOHW_EXPORT int play(
    Bench* bench, Progress* progress, size_t budget, size_t patience,
    const Turn* turns, size_t turn_count,
    const uint8_t* configs, size_t config_bytes,
    const uint8_t* stimuli, size_t stimulus_bytes,
    uint8_t* responses, size_t response_bytes
) {
    Progress& at = *progress;
    for (bench->cycles = 0; at.turn < turn_count; ++at.turn, at.vector = 0) {
        const Turn& turn = turns[at.turn];
        if (!at.vector) {
            bench->begin(configs + turn.config * config_bytes, config_bytes, turn.from_reset);
        }
        while (at.vector < turn.count) {
            const uint8_t* stimulus = stimuli + (turn.first + at.vector++) * stimulus_bytes;
            std::memcpy(&bench->top.vector_in, stimulus, stimulus_bytes);
            if (!bench->apply(patience)) return kNeverReady;
            uint8_t* response = responses + at.responses++ * response_bytes;
            std::memcpy(response, &bench->top.response, response_bytes);
            if (bench->cycles > budget) return kPaused;
        }
    }
    return kDone;
}
