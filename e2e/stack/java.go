package stack

const jdkPackage = "openjdk=21.0.10"

// lightJVM trades peak speed for a quick start and few threads, since several
// servers share two cores with the code under test.
var lightJVM = []string{
	"-XX:+UseSerialGC",
	"-XX:TieredStopAtLevel=1",
	"-XX:-UsePerfData",
	"-Djava.awt.headless=true",
	"-Djava.net.preferIPv4Stack=true",
}
