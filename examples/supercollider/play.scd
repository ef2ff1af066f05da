// Every device plays a voice: point it up for a higher note, and turn it faster for a louder one.
// Evaluate the block in the IDE, or run `sclang play.scd`. Cmd-period or Ctrl-period stops it.
(
var port = 9000; // where motiond sends by default
var voices = Dictionary.new;

var receive = { |message|
    // An address is /source/v3/id/stream. The values follow, then a timestamp and a frequency.
    var path = message[0].asString.split($/);
    var device = "%/%".format(path[1], path[3]), values = message.drop(1);
    if(path[2] == "v3") {
        switch(path[4].asSymbol,
            \gyroscope, { // x y z in rad/s
                voices[device] = voices[device] ?? { ("playing" + device).postln; Synth(\motiond) };
                voices[device].set(\amp, values.keep(3).squared.sum.sqrt.linlin(0.1, 6, 0, 0.15));
            },
            \aim, { // degrees right of and above the front
                var note = values[1].linlin(-90, 90, 0, 15).round.degreeToKey(Scale.minorPentatonic.degrees) + 48;
                voices[device] !? (_.set(\freq, note.midicps, \pan, values[0] / 90));
            },
            \status, { if(values[0] == 0) { voices.removeAt(device) !? (_.release) } }
        )
    }
};

s.waitForBoot {
    SynthDef(\motiond, { |freq = 220, amp = 0, pan = 0, gate = 1|
        var tone = LFTri.ar(freq.lag(0.03)) * amp.lag(0.05) * Env.asr(0.01, 1, 0.3).kr(Done.freeSelf, gate);
        Out.ar(0, Pan2.ar(tone, pan.clip2(1).lag(0.05)));
    }).add;
    s.sync;

    // For one known address, this is enough: OSCFunc({ |message| message.postln }, '/comote/v3/0/aim', recvPort: port)
    if(thisProcess.openUDPPort(port)) {
        thisProcess.addOSCRecvFunc(receive);
        CmdPeriod.doOnce { thisProcess.removeOSCRecvFunc(receive) };
    } {
        "port % is in use: close the other patch, or add a destination on the dashboard".format(port).error;
    };
};
)
