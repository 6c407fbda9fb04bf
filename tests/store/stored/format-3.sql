BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0006');
CREATE TABLE counters (
	"key" VARCHAR(128) NOT NULL, 
	value BIGINT NOT NULL, 
	expires DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE desk_turns (
	run_id VARCHAR(64) NOT NULL, 
	owner VARCHAR(64) NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (run_id)
);
CREATE TABLE events (
	run VARCHAR(64) NOT NULL, 
	first INTEGER NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run, first), 
	FOREIGN KEY(run) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "events" VALUES('627465981484a08cd73534b8803b03c8',0,'[{"seq":0,"at":0.025,"type":"run_started","formatVersion":3,"runId":"627465981484a08cd73534b8803b03c8","workflow":"bills","epochMs":1798704181495.7598,"topology":{"id":"bills","name":"bills","kind":"map","description":"","actor":null,"inputs":["euros"],"output":"bills","guardrails":[],"rule":"for each bill in euros, 8 at a time","concurrent":true,"children":[{"id":"bills/one","name":"one","kind":"sequence","description":"","actor":null,"inputs":[],"output":"pay","guardrails":[],"rule":null,"concurrent":false,"children":[{"id":"bills/one/approve","name":"approve","kind":"ask","description":"","actor":"a person","inputs":["bill"],"output":"approve","guardrails":[],"rule":null,"concurrent":false,"children":[],"prompt":"Pay {bill} cents?","tools":[],"ways":{},"primary":false},{"id":"bills/one/pay","name":"pay","kind":"agent","description":"","actor":"code","inputs":["bill","approve"],"output":"pay","guardrails":[],"rule":null,"concurrent":false,"children":[],"prompt":null,"tools":[],"ways":{},"primary":false}],"prompt":null,"tools":[],"ways":{},"primary":false}],"prompt":null,"tools":[],"ways":{},"primary":false},"inputs":{"euros":[100,200,300]},"settings":{},"forkedFrom":null,"fork":null,"shapes":{},"effects":[]},{"seq":1,"at":0.222,"span":1,"round":null,"type":"span_started","parent":null,"node":"bills","name":"bills","kind":"map","actor":null,"inputs":{"euros":[100,200,300]},"reused":false,"path":"bills","item":null,"inputHash":"2c178c0c6f0e1503da21","edited":false,"seals":null},{"seq":2,"at":0.612,"span":2,"round":null,"type":"span_started","parent":1,"node":"bills/one","name":"one","kind":"sequence","actor":null,"inputs":{},"reused":false,"path":"bills[0]/one","item":0,"inputHash":"09a94e3251cbb88e2b5a","edited":false,"seals":null},{"seq":3,"at":0.833,"span":3,"round":null,"type":"span_started","parent":2,"node":"bills/one/approve","name":"approve","kind":"ask","actor":"a person","inputs":{"bill":100},"reused":false,"path":"bills[0]/one/approve","item":0,"inputHash":"09a94e3251cbb88e2b5a","edited":false,"seals":{"bill":"b99626cc7b595751574e","the wording":"5b9d79fc8c5cb877864a"}},{"seq":4,"at":0.91,"span":3,"round":null,"type":"asked","question":{"id":"62746598-3","text":"Pay 100 cents?","replySchema":{"type":"boolean"},"replyType":"bool","step":"approve","span":3,"data":{"bill":100},"changed":[]}},{"seq":5,"at":0.973,"span":3,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":6,"at":1.003,"span":2,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":7,"at":1.066,"span":4,"round":null,"type":"span_started","parent":1,"node":"bills/one","name":"one","kind":"sequence","actor":null,"inputs":{},"reused":false,"path":"bills[1]/one","item":1,"inputHash":"9ee0057490df6eb6b417","edited":false,"seals":null},{"seq":8,"at":1.155,"span":5,"round":null,"type":"span_started","parent":4,"node":"bills/one/approve","name":"approve","kind":"ask","actor":"a person","inputs":{"bill":200},"reused":false,"path":"bills[1]/one/approve","item":1,"inputHash":"9ee0057490df6eb6b417","edited":false,"seals":{"bill":"fbf87129b2a52d4b52ce","the wording":"4b632c94e3ebd359d8f4"}},{"seq":9,"at":1.185,"span":5,"round":null,"type":"asked","question":{"id":"62746598-5","text":"Pay 200 cents?","replySchema":{"type":"boolean"},"replyType":"bool","step":"approve","span":5,"data":{"bill":200},"changed":[]}},{"seq":10,"at":1.21,"span":5,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":11,"at":1.228,"span":4,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":12,"at":1.279,"span":6,"round":null,"type":"span_started","parent":1,"node":"bills/one","name":"one","kind":"sequence","actor":null,"inputs":{},"reused":false,"path":"bills[2]/one","item":2,"inputHash":"83af84104ae5162ad2d1","edited":false,"seals":null},{"seq":13,"at":1.385,"span":7,"round":null,"type":"span_started","parent":6,"node":"bills/one/approve","name":"approve","kind":"ask","actor":"a person","inputs":{"bill":300},"reused":false,"path":"bills[2]/one/approve","item":2,"inputHash":"83af84104ae5162ad2d1","edited":false,"seals":{"bill":"c8a0217549a9ce8f753d","the wording":"637fe761a19a12f3464e"}},{"seq":14,"at":1.41,"span":7,"round":null,"type":"asked","question":{"id":"62746598-7","text":"Pay 300 cents?","replySchema":{"type":"boolean"},"replyType":"bool","step":"approve","span":7,"data":{"bill":300},"changed":[]}},{"seq":15,"at":1.428,"span":7,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":16,"at":1.448,"span":6,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":17,"at":1.578,"span":1,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":18,"at":1.626,"type":"run_ended","status":"waiting","output":null,"error":null,"question":{"id":"62746598-3","text":"Pay 100 cents?","replySchema":{"type":"boolean"},"replyType":"bool","step":"approve","span":3,"data":{"bill":100},"changed":[]}}]');
INSERT INTO "events" VALUES('627465981484a08cd73534b8803b03c8',19,'[{"seq":19,"at":1.657,"type":"run_resumed","epochMs":1798704181713.613,"answered":3,"answer":true,"shape":null},{"seq":20,"at":1.996,"span":1,"round":null,"type":"span_resumed"},{"seq":21,"at":2.154,"span":2,"round":null,"type":"span_resumed"},{"seq":22,"at":2.358,"span":3,"round":null,"type":"span_resumed"},{"seq":23,"at":2.438,"span":3,"round":null,"type":"span_ended","status":"ok","output":true,"writes":{"approve":true},"changes":null,"usage":null,"error":null,"shape":null},{"seq":24,"at":2.521,"span":8,"round":null,"type":"span_started","parent":2,"node":"bills/one/pay","name":"pay","kind":"agent","actor":"code","inputs":{"bill":100,"approve":true},"reused":false,"path":"bills[0]/one/pay","item":0,"inputHash":"aea1f7457f1cbb31336c","edited":false,"seals":null},{"seq":25,"at":3.736,"span":9,"round":null,"type":"span_started","parent":8,"node":null,"name":"transfer","kind":"tool","actor":"code","inputs":{"cents":100},"reused":false,"path":"bills[0]/one/pay/transfer","item":0,"inputHash":"6d158f7e2889947476f5","edited":false,"seals":null},{"seq":26,"at":4.004,"span":9,"round":null,"type":"effect_marked","state":"began","effect":{"id":"62746598-9","tool":"transfer","function":"transfer","path":"bills[0]/one/pay","arguments":{"cents":100},"argumentsShape":null,"asGiven":false,"done":false,"result":null,"resultShape":null}}]');
INSERT INTO "events" VALUES('627465981484a08cd73534b8803b03c8',27,'[{"seq":27,"at":6.634,"span":9,"round":null,"type":"span_ended","status":"ok","output":"paid 100","writes":{},"changes":null,"usage":null,"error":null,"shape":null}]');
INSERT INTO "events" VALUES('627465981484a08cd73534b8803b03c8',28,'[{"seq":28,"at":7.773,"span":8,"round":null,"type":"span_ended","status":"ok","output":null,"writes":{"pay":"paid 100"},"changes":null,"usage":null,"error":null,"shape":null},{"seq":29,"at":7.819,"span":2,"round":null,"type":"span_ended","status":"ok","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":30,"at":7.985,"span":4,"round":null,"type":"span_resumed"},{"seq":31,"at":8.153,"span":5,"round":null,"type":"span_resumed"},{"seq":32,"at":8.282,"span":5,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":33,"at":8.307,"span":4,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":34,"at":8.328,"span":1,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":35,"at":8.363,"type":"run_ended","status":"waiting","output":null,"error":null,"question":{"id":"62746598-5","text":"Pay 200 cents?","replySchema":{"type":"boolean"},"replyType":"bool","step":"approve","span":5,"data":{"bill":200},"changed":[]}}]');
INSERT INTO "events" VALUES('00912cd9a65a4ba15be383b8905412b8',0,'[{"seq":0,"at":0.018,"type":"run_started","formatVersion":3,"runId":"00912cd9a65a4ba15be383b8905412b8","workflow":"claims","epochMs":1798704181723.483,"topology":{"id":"claims","name":"claims","kind":"sequence","description":"","actor":null,"inputs":[],"output":"sum","guardrails":[],"rule":null,"concurrent":false,"children":[{"id":"claims/clerk","name":"clerk","kind":"agent","description":"","actor":"caller","inputs":["claim"],"output":"clerk","guardrails":["sceptical"],"rule":"at most 8 turns","concurrent":false,"children":[],"prompt":"Settle {claim.cents} cents.","tools":["transfer"],"ways":{},"primary":false},{"id":"claims/sum","name":"sum","kind":"agent","description":"","actor":"code","inputs":["claim"],"output":"sum","guardrails":[],"rule":null,"concurrent":false,"children":[],"prompt":null,"tools":[],"ways":{},"primary":false}],"prompt":null,"tools":[],"ways":{},"primary":false},"inputs":{"claim":{"cents":1900}},"settings":{},"forkedFrom":null,"fork":null,"shapes":{"claim":{"exact":["model","tests.support.payments:Claim",{"cents":1900},[]]}},"effects":[]},{"seq":1,"at":0.093,"span":1,"round":null,"type":"span_started","parent":null,"node":"claims","name":"claims","kind":"sequence","actor":null,"inputs":{},"reused":false,"path":"claims","item":null,"inputHash":"","edited":false,"seals":null},{"seq":2,"at":0.194,"span":2,"round":null,"type":"span_started","parent":1,"node":"claims/clerk","name":"clerk","kind":"agent","actor":"caller","inputs":{"claim":{"cents":1900}},"reused":false,"path":"claims/clerk","item":null,"inputHash":"481e730679a4d3e726d3","edited":false,"seals":null},{"seq":3,"at":0.32,"span":3,"round":null,"type":"span_started","parent":2,"node":null,"name":"caller","kind":"chat","actor":"caller","inputs":{"messages":[{"role":"user","content":"Settle 1900 cents."}]},"reused":false,"path":null,"item":null,"inputHash":null,"edited":false,"seals":null},{"seq":4,"at":0.588,"span":3,"round":null,"type":"span_ended","status":"ok","output":{"text":"","calls":[{"id":"c00","name":"transfer","arguments":"{\"cents\": \"5\"}"},{"id":"c01","name":"transfer","arguments":"{\"cents\": 50}"}]},"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":5,"at":0.822,"span":2,"round":null,"type":"remembered","key":"4c489447940c92a8559a","value":[{"text":"","calls":[{"id":"c00","name":"transfer","arguments":"{\"cents\": \"5\"}"},{"id":"c01","name":"transfer","arguments":"{\"cents\": 50}"}]},{"exact":["model","tripdemo.flow.tool_model:Turn",{"text":"","calls":["tuple",["model","tripdemo.flow.tool_model:ToolRequest",{"id":"c00","name":"transfer","arguments":"{\"cents\": \"5\"}"},[]],["model","tripdemo.flow.tool_model:ToolRequest",{"id":"c01","name":"transfer","arguments":"{\"cents\": 50}"},[]]]},["text"]]}]},{"seq":6,"at":1.069,"span":4,"round":null,"type":"span_started","parent":2,"node":null,"name":"transfer","kind":"tool","actor":"code","inputs":{"cents":"5"},"reused":false,"path":"claims/clerk@0.1.0/transfer","item":null,"inputHash":"76c866c8a295ac38808a","edited":false,"seals":null},{"seq":7,"at":1.234,"span":4,"round":null,"type":"guardrail_decided","guardrail":"Limit","action":"accept","reason":"It is a lot.","attempt":1},{"seq":8,"at":1.542,"span":4,"round":null,"type":"remembered","key":"afe2bac4496df621e4e6","value":[{"allowed":true,"needs_review":true,"reason":"It is a lot."},{"exact":["model","tests.support.payments:Verdict",{"allowed":true,"needs_review":true,"reason":"It is a lot."},["needs_review","reason"]]}]},{"seq":9,"at":1.668,"span":4,"round":null,"type":"effect_marked","state":"began","effect":{"id":"00912cd9-4","tool":"transfer","function":"transfer","path":"claims/clerk","arguments":{"cents":5},"argumentsShape":null,"asGiven":false,"done":false,"result":null,"resultShape":null}}]');
INSERT INTO "events" VALUES('00912cd9a65a4ba15be383b8905412b8',10,'[{"seq":10,"at":1.892,"span":5,"round":null,"type":"span_started","parent":2,"node":null,"name":"transfer","kind":"tool","actor":"code","inputs":{"cents":50},"reused":false,"path":"claims/clerk@0.1.1/transfer","item":null,"inputHash":"190b4bdf7d92f0d66871","edited":false,"seals":null},{"seq":11,"at":2.021,"span":5,"round":null,"type":"guardrail_decided","guardrail":"Limit","action":"annotate","reason":"It is a lot.","attempt":1},{"seq":12,"at":2.118,"span":5,"round":null,"type":"remembered","key":"afe2bac4496df621e4e6","value":[{"allowed":false,"needs_review":true,"reason":"It is a lot."},{"exact":["model","tests.support.payments:Verdict",{"allowed":false,"needs_review":true,"reason":"It is a lot."},["needs_review","reason"]]}]},{"seq":13,"at":2.56,"span":6,"round":null,"type":"span_started","parent":5,"node":null,"name":"review","kind":"ask","actor":"a person","inputs":{"call":{"userRequest":"Settle 1900 cents.","toolName":"transfer","arguments":{"cents":50}},"verdict":{"allowed":false,"needs_review":true,"reason":"It is a lot."}},"reused":false,"path":"claims/clerk@0.1.1/transfer/review","item":null,"inputHash":"dc539ce16644e2b524f2","edited":false,"seals":{"the wording":"5d1a49bfce4c5cb0ce33"}},{"seq":14,"at":2.694,"span":6,"round":null,"type":"asked","question":{"id":"00912cd9-6","text":"Run transfer(cents=50)? It is a lot.","replySchema":{"type":"boolean"},"replyType":"bool","step":"review","span":6,"data":{"call":{"userRequest":"Settle 1900 cents.","toolName":"transfer","arguments":{"cents":50}},"verdict":{"allowed":false,"needs_review":true,"reason":"It is a lot."}},"changed":[]}},{"seq":15,"at":2.733,"span":6,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":16,"at":2.75,"span":5,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":17,"at":4.688,"span":4,"round":null,"type":"span_ended","status":"ok","output":"paid 5","writes":{},"changes":null,"usage":null,"error":null,"shape":null}]');
INSERT INTO "events" VALUES('00912cd9a65a4ba15be383b8905412b8',18,'[{"seq":18,"at":5.594,"span":2,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":19,"at":5.642,"span":1,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"changes":null,"usage":null,"error":null,"shape":null},{"seq":20,"at":5.716,"type":"run_ended","status":"waiting","output":null,"error":null,"question":{"id":"00912cd9-6","text":"Run transfer(cents=50)? It is a lot.","replySchema":{"type":"boolean"},"replyType":"bool","step":"review","span":6,"data":{"call":{"userRequest":"Settle 1900 cents.","toolName":"transfer","arguments":{"cents":50}},"verdict":{"allowed":false,"needs_review":true,"reason":"It is a lot."}},"changed":[]}}]');
CREATE TABLE holds (
	id VARCHAR(64) NOT NULL, 
	worker TEXT NOT NULL, 
	tokens BIGINT NOT NULL, 
	touched DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE orders (
	owner VARCHAR(64) NOT NULL, 
	id VARCHAR(16) NOT NULL, 
	source VARCHAR(64) NOT NULL, 
	title TEXT NOT NULL, 
	paid_cents BIGINT NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (owner, id), 
	UNIQUE (owner, source)
);
CREATE TABLE ratings (
	owner VARCHAR(64) NOT NULL, 
	run_id VARCHAR(64) NOT NULL, 
	span INTEGER NOT NULL, 
	round INTEGER NOT NULL, 
	rating DOUBLE NOT NULL, 
	"case" TEXT NOT NULL, 
	workflow TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (owner, run_id, span, round)
);
CREATE TABLE received (
	run VARCHAR(64) NOT NULL, 
	spans INTEGER NOT NULL, 
	size BIGINT NOT NULL, 
	digest VARCHAR(32) NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (run, spans), 
	FOREIGN KEY(run) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE refunds (
	owner VARCHAR(64) NOT NULL, 
	order_id VARCHAR(16) NOT NULL, 
	cents BIGINT NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (owner, order_id)
);
CREATE TABLE reviews (
	id VARCHAR(32) NOT NULL, 
	owner VARCHAR(64) NOT NULL, 
	body TEXT NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE runs (
	id VARCHAR(64) NOT NULL, 
	owner VARCHAR(64), 
	workflow TEXT NOT NULL, 
	title TEXT NOT NULL, 
	label TEXT, 
	status VARCHAR(16) NOT NULL, 
	format_version INTEGER NOT NULL, 
	worker TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	touched DOUBLE NOT NULL, payer VARCHAR(64), size BIGINT DEFAULT '0' NOT NULL, term DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES('627465981484a08cd73534b8803b03c8','ann','bills','Three bills',NULL,'waiting',3,'host 1 0',1.79870418149533271793e+09,1.79870418172160458566e+09,NULL,8128,2592000.0);
INSERT INTO "runs" VALUES('00912cd9a65a4ba15be383b8905412b8','ann','claims','1900',NULL,'waiting',3,'host 1 0',1.79870418172317218788e+09,1.79870418172961664196e+09,NULL,6635,2592000.0);
CREATE INDEX ix_runs_created ON runs (created);
CREATE INDEX ix_runs_owner ON runs (owner);
CREATE INDEX ix_orders_created ON orders (created);
CREATE INDEX ix_refunds_created ON refunds (created);
CREATE INDEX ix_reviews_owner ON reviews (owner);
CREATE INDEX ix_reviews_created ON reviews (created);
CREATE INDEX ix_runs_payer ON runs (payer);
CREATE INDEX ix_received_digest ON received (digest);
CREATE INDEX ix_desk_turns_created ON desk_turns (created);
CREATE INDEX ix_desk_turns_owner ON desk_turns (owner);
COMMIT;
