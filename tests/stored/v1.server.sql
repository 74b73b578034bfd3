BEGIN TRANSACTION;
CREATE TABLE documents(client TEXT, name TEXT, body TEXT NOT NULL, saved REAL,
    PRIMARY KEY(client, name));
INSERT INTO "documents" VALUES('workbench','twice.py','{"current":1,"format":1,"measurements":{},"name":"twice.py","origin":"0","source":{"arguments":"a = float64[500]","entry":"","files":{"twice.py":"def twice(a):\n    a *= 2\n"},"name":"twice.py"},"tuned":0,"versions":[{"parent":null,"step":""},{"parent":0,"step":"MapTiling at a@hnk5tm"}]}',1798520758.3405743);
CREATE TABLE output(position INTEGER PRIMARY KEY, ticket INTEGER NOT NULL, text TEXT NOT NULL);
INSERT INTO "output" VALUES(1,1,'Run starting
');
INSERT INTO "output" VALUES(2,1,'Executing DaCe program program.py locally
');
INSERT INTO "output" VALUES(3,1,'Running script
');
INSERT INTO "output" VALUES(4,1,'kept output');
INSERT INTO "output" VALUES(5,1,'
');
INSERT INTO "output" VALUES(6,1,'Execution Terminated
');
INSERT INTO "output" VALUES(7,1,'Run finished with exit code 0');
CREATE TABLE runs(ticket INTEGER PRIMARY KEY AUTOINCREMENT, client TEXT NOT NULL,
    task TEXT NOT NULL, options TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'pending',
    audience TEXT NOT NULL, status INTEGER, result TEXT, queued REAL, started REAL, ended REAL);
INSERT INTO "runs" VALUES(1,'tester','{"name":"run","preferences":{"compiler/backend":"cpu","compiler/fp":"strict","compiler/threads":0,"diode/general/auto_optimize":true,"diode/general/library_autoexpand":true,"execution/general/check_args":true,"execution/general/copycmd_l2r":"","execution/general/copycmd_r2l":"","execution/general/execcmd":"ssh -o ServerAliveInterval=2 -o ServerAliveCountMax=3 ${host} ${command}","execution/general/host":"localhost","execution/general/repetitions":5,"execution/general/workdir":"/tmp","execution/mpi/mpiexec":"mpirun -n ${num_procs} ${command}","execution/mpi/num_procs":4,"workbench/theme":"system","workbench/tune_seconds":20},"request":{"client_id":"tester","files":{"program.py":"print(''kept output'')"},"graphs":{},"options":{"core_counts":[0],"modes":["noperf"],"repetitions":1},"script":"program.py"}}','{"core_counts":[0],"modes":["noperf"],"repetitions":1}','done','found',0,'{"timings":[{"calls":[],"cores":0,"mode":"noperf","report":""}]}',1798520757.3717396,1798520757.3764849,1798520757.9622028);
INSERT INTO "runs" VALUES(2,'tester','{"name":"run","preferences":{"compiler/backend":"cpu","compiler/fp":"strict","compiler/threads":0,"diode/general/auto_optimize":true,"diode/general/library_autoexpand":true,"execution/general/check_args":true,"execution/general/copycmd_l2r":"","execution/general/copycmd_r2l":"","execution/general/execcmd":"ssh -o ServerAliveInterval=2 -o ServerAliveCountMax=3 ${host} ${command}","execution/general/host":"localhost","execution/general/repetitions":5,"execution/general/workdir":"/tmp","execution/mpi/mpiexec":"mpirun -n ${num_procs} ${command}","execution/mpi/num_procs":4,"workbench/theme":"system","workbench/tune_seconds":20},"request":{"client_id":"tester","files":{"program.py":"print(''was waiting'')"},"graphs":{},"options":{"core_counts":[0],"modes":["noperf"],"repetitions":1},"script":"program.py"}}','{"core_counts":[0],"modes":["noperf"],"repetitions":1}','pending','none',NULL,NULL,1798520757.9714503,NULL,NULL);
CREATE TABLE settings(client TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY(client, key));
INSERT INTO "settings" VALUES('tester','compiler/fp','"strict"');
CREATE INDEX runs_by_state ON runs(state);
CREATE INDEX runs_by_client ON runs(client);
CREATE INDEX output_by_ticket ON output(ticket);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',2);
COMMIT;
PRAGMA user_version = 1;
