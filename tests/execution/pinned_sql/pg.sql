SELECT
  COUNT(*) FILTER(WHERE ((qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) AND qa_t."at" <= CAST('2027-01-02 12:00:00' AS TIMESTAMP))),
  COUNT(*) FILTER(WHERE (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."id" IS NOT NULL AND qa_t."s" IS NOT NULL) END),
  MAX(CASE WHEN (qa_t."at" <= CAST('2027-01-02 12:00:00' AS TIMESTAMP) AND qa_t."at" >= CAST('0001-01-01 00:00:00' AS TIMESTAMP)) THEN qa_t."at" END),
  MAX(CASE WHEN (qa_t."day" <= CAST('2027-01-02' AS DATE) AND qa_t."day" >= CAST('0001-01-01' AS DATE)) THEN qa_t."day" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN CASE WHEN ((qa_t."id" < qa_t."n")) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (((qa_t."id" < qa_t."n"))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN CASE WHEN ((qa_t."zoned" < CAST('2027-01-01 12:00:00+00:00' AS TIMESTAMPTZ) - INTERVAL '1 day' AND qa_t."day" <= CAST('2027-01-01' AS DATE))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (((qa_t."zoned" < CAST('2027-01-01 12:00:00+00:00' AS TIMESTAMPTZ) - INTERVAL '1 day' AND qa_t."day" <= CAST('2027-01-01' AS DATE)))) THEN 1 END END),
  AVG(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."n" END),
  (COUNT(DISTINCT CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."s" END) FILTER (WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."ok" END) / COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN 1 END)),
  SUM(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."n" END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."id" IS NULL END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."id" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."id" END) - COUNT(DISTINCT CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."id" END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."id" IS NOT NULL AND qa_t."n" IS NOT NULL) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."id" < qa_t."n") OR (qa_t."n" = CAST('NaN' AS NUMERIC) AND qa_t."id" IS NOT NULL)) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."id" = qa_t."n" AND NOT (qa_t."n" = CAST('NaN' AS NUMERIC))) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."id" <= qa_t."n") OR (qa_t."n" = CAST('NaN' AS NUMERIC) AND qa_t."id" IS NOT NULL)) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (0 < qa_t."id") END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN 0 = qa_t."id" END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."id" >= 1) OR NOT (qa_t."id" <= 10)) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."id" IN (2, 1)) END),
  COUNT(*) FILTER(WHERE (qa_t."at" >= CAST('2026-12-02 12:00:00' AS TIMESTAMP) AND qa_t."at" <= CAST('2027-01-01 12:00:00' AS TIMESTAMP))),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-02 12:00:00' AS TIMESTAMP) AND qa_t."at" <= CAST('2027-01-01 12:00:00' AS TIMESTAMP)) THEN qa_t."id" IS NULL END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."n" END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."n" >= 0.50) OR qa_t."n" = CAST('NaN' AS NUMERIC)) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."n" < 1000) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."n" = 1000 END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."f" END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."f" <= CAST('0.1' AS DOUBLE PRECISION)) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."f" IN (CAST('0.1' AS DOUBLE PRECISION))) END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."s" END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT ((qa_t."s" COLLATE "C") IN ('b', 'a', 'it''s')) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT ((qa_t."s" COLLATE "C") ~ '\A(?:[0-9]+)\Z') END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT ((qa_t."s" COLLATE "C") ~ '\A(?:[^\u0009-\u000a\u000c-\u000d\u0020@]+@[^\u0009-\u000a\u000c-\u000d\u0020\.@]+(?:\.[^\u0009-\u000a\u000c-\u000d\u0020\.@]+)+)\Z') END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."s" IS NULL OR (qa_t."s" COLLATE "C") ~ '\A(?:[\u0009-\u000d\u0020\u0085\u00a0  -  -   　]*)\Z') END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (LENGTH((qa_t."s" COLLATE "C")) < 1 OR LENGTH((qa_t."s" COLLATE "C")) > 3) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."s" IS NOT NULL AND qa_t."Odd Name" IS NOT NULL) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT ((qa_t."s" COLLATE "C") < (qa_t."Odd Name" COLLATE "C")) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."s" COLLATE "C") = (qa_t."Odd Name" COLLATE "C") END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN CASE WHEN ((qa_t."Odd Name" <> qa_t."s")) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (((qa_t."Odd Name" <> qa_t."s"))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."ok" END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."ok" IN (TRUE)) END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."day" END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."day" < CAST('2020-01-01' AS DATE) OR qa_t."day" > CAST('2030-01-01' AS DATE)) END),
  MAX(CASE WHEN (qa_t."day" <= CAST('2027-01-02' AS DATE) AND qa_t."day" >= CAST('0001-01-01' AS DATE)) THEN qa_t."day" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."at" END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."at" < CAST('1970-12-31 00:00:00' AS TIMESTAMP) OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."at" < CAST('2019-12-31 00:00:00' AS TIMESTAMP) OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (qa_t."at" IS NOT NULL AND qa_t."zoned" IS NOT NULL) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."at" < (qa_t."zoned" AT TIME ZONE 'UTC')) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."at" = (qa_t."zoned" AT TIME ZONE 'UTC') END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN qa_t."at" > CAST('2030-01-01 08:00:00' AS TIMESTAMP) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."id" IS NOT NULL) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."n" IS NOT NULL) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."f" IS NOT NULL) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."s" IS NOT NULL) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."ok" IS NOT NULL) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."day" IS NOT NULL) END),
  COUNT(*) FILTER(WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL) THEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS TIMESTAMP)) AND qa_t."at" IS NOT NULL) END)
FROM "qa"."windowed" AS qa_t;
SELECT
  CAST(COALESCE(SUM(qa_copies - 1), 0) AS BIGINT),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM "qa"."windowed" AS qa_t
      WHERE
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM (
  SELECT
    COUNT(*) AS qa_copies
  FROM "qa"."windowed" AS qa_t
  WHERE
    (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
    AND qa_t."id" IS NOT NULL
    AND qa_t."s" IS NOT NULL
  GROUP BY
    qa_t."id",
    (
      qa_t."s" COLLATE "C"
    )
  HAVING
    COUNT(*) > 1
) AS qa_s;
SELECT
  CAST(COALESCE(SUM(qa_copies - 1), 0) AS BIGINT),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM "qa"."windowed" AS qa_t
      WHERE
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM (
  SELECT
    COUNT(*) AS qa_copies
  FROM "qa"."windowed" AS qa_t
  WHERE
    (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
  GROUP BY
    qa_t."id",
    (
      qa_t."s" COLLATE "C"
    )
  HAVING
    COUNT(*) > 1
) AS qa_s;
SELECT
  COUNT(*),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM "qa"."windowed" AS qa_t
      WHERE
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM "qa"."windowed" AS qa_t
WHERE
  (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
  AND qa_t."id" IS NOT NULL
  AND NOT EXISTS(
    SELECT
      1
    FROM "qa"."p" AS qa_p
    WHERE
      qa_p."id" = qa_t."id"
  );
SELECT
  COUNT(*),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM "qa"."windowed" AS qa_t
      WHERE
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM "qa"."windowed" AS qa_t
WHERE
  (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
  AND qa_t."id" IS NOT NULL
  AND NOT EXISTS(
    SELECT
      1
    FROM "qa"."p" AS qa_p
    WHERE
      qa_p."k" = qa_t."id"
  );
SELECT
  COUNT(*),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM "qa"."windowed" AS qa_t
      WHERE
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM "qa"."windowed" AS qa_t
WHERE
  (qa_t."at" >= CAST('2026-12-29 12:00:00' AS TIMESTAMP) OR qa_t."at" IS NULL)
  AND qa_t."id" IS NOT NULL
  AND NOT EXISTS(
    SELECT
      1
    FROM "qa"."p" AS qa_p
    WHERE
      qa_p."id" = qa_t."id" AND ((qa_p."k" > 0))
  );
SELECT 1 FROM "qa"."windowed" AS qa_t LIMIT 1;
