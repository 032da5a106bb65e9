SELECT
  COUNT(CASE WHEN ((qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) AND qa_t."at" <= CAST('2027-01-02 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) THEN 1 END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN 1 END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."id" IS NOT NULL AND qa_t."s" IS NOT NULL) THEN 1 END END),
  toTimeZone(MAX(CASE WHEN qa_t."at" <= CAST('2027-01-02 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) THEN qa_t."at" END), 'UTC'),
  MAX(CASE WHEN qa_t."day" <= CAST('2027-01-02' AS Nullable(Date32)) THEN qa_t."day" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN ((qa_t."id" < qa_t."n")) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (((qa_t."id" < qa_t."n"))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN ((qa_t."zoned" < arrayElementOrNull(CAST(arrayFilter(qa_v -> isNotNull(qa_v), array('2027-01-01 12:00:00')), 'Array(DateTime64(6, ''UTC''))'), 1) - INTERVAL '1 day' AND qa_t."day" <= arrayElementOrNull(CAST(arrayFilter(qa_v -> isNotNull(qa_v), array('2027-01-01')), 'Array(Date32)'), 1))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (((qa_t."zoned" < arrayElementOrNull(CAST(arrayFilter(qa_v -> isNotNull(qa_v), array('2027-01-01 12:00:00')), 'Array(DateTime64(6, ''UTC''))'), 1) - INTERVAL '1 day' AND qa_t."day" <= arrayElementOrNull(CAST(arrayFilter(qa_v -> isNotNull(qa_v), array('2027-01-01')), 'Array(Date32)'), 1)))) THEN 1 END END),
  AVG((CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."n" END) + toDecimal256(0, 16)),
  (COUNT(DISTINCT CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."s" END) FILTER (WHERE CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."ok" END) / COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN 1 END)),
  SUM((CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."n" END) + toDecimal256(0, 16)),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN 1 END) - COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."id" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."id" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."id" END) - COUNT(DISTINCT CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."id" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."id" IS NOT NULL AND qa_t."n" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (CAST(qa_t."id" AS Nullable(Decimal(76, 4))) < CAST(qa_t."n" AS Nullable(Decimal(76, 4)))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN CAST(qa_t."id" AS Nullable(Decimal(76, 4))) = CAST(qa_t."n" AS Nullable(Decimal(76, 4))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (CAST(qa_t."id" AS Nullable(Decimal(76, 4))) <= CAST(qa_t."n" AS Nullable(Decimal(76, 4)))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (0 < qa_t."id") THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN 0 = qa_t."id" THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."id" >= 1) OR NOT (qa_t."id" <= 10)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."id" IN (2, 1)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-02 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) AND qa_t."at" <= CAST('2027-01-01 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) THEN 1 END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-02 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) AND qa_t."at" <= CAST('2027-01-01 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) THEN 1 END) - COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-02 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) AND qa_t."at" <= CAST('2027-01-01 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) THEN qa_t."id" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."n" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."n" >= CAST('0.50' AS Nullable(Decimal(38, 4)))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."n" < CAST('1000' AS Nullable(Decimal(38, 4)))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN qa_t."n" = CAST('1000' AS Nullable(Decimal(38, 4))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."f" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."f" <= CAST('0.1' AS Nullable(Float64))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."f" IN (CAST('0.1' AS Nullable(Float64)))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."s" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."s" IN ('b', 'a', 'it''s')) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (match(qa_t."s", '(?-s)^(?:\\d+)$')) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (match(qa_t."s", '(?-s)^(?:[^@\\s]+@[^@\\s.]+(\\.[^@\\s.]+)+)$')) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."s" IS NULL OR match(qa_t."s", '(?-s)^(?:[\\t-\\r \\x{85}\\x{A0}\\x{1680}\\x{2000}-\\x{200A}\\x{2028}\\x{2029}\\x{202F}\\x{205F}\\x{3000}]*)$')) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (lengthUTF8(qa_t."s") < 1 OR lengthUTF8(qa_t."s") > 3) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."s" IS NOT NULL AND qa_t."Odd Name" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."s" < qa_t."Odd Name") THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN qa_t."s" = qa_t."Odd Name" THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN ((qa_t."Odd Name" <> qa_t."s")) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (((qa_t."Odd Name" <> qa_t."s"))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."ok" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."ok" IN (TRUE)) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."day" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."day" < CAST('2020-01-01' AS Nullable(Date32)) OR qa_t."day" > CAST('2030-01-01' AS Nullable(Date32))) THEN 1 END END),
  MAX(CASE WHEN qa_t."day" <= CAST('2027-01-02' AS Nullable(Date32)) THEN qa_t."day" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN qa_t."at" END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."at" < CAST('1970-12-31 00:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" > CAST('2027-01-02 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."at" < CAST('2019-12-31 00:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" > CAST('2027-01-02 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (qa_t."at" IS NOT NULL AND qa_t."zoned" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (toTimeZone(qa_t."at", 'UTC') < toTimeZone(qa_t."zoned", 'UTC')) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN toTimeZone(qa_t."at", 'UTC') = toTimeZone(qa_t."zoned", 'UTC') THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN qa_t."at" > CAST('2030-01-01 08:00:00' AS Nullable(DateTime64(6, 'UTC'))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) AND qa_t."id" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) AND qa_t."n" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) AND qa_t."f" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) AND qa_t."s" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) AND qa_t."ok" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) AND qa_t."day" IS NOT NULL) THEN 1 END END),
  COUNT(CASE WHEN (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL) THEN CASE WHEN (NOT (qa_t."at" IS NULL OR qa_t."at" > CAST('2027-01-02 12:00:00' AS Nullable(DateTime64(6, 'UTC')))) AND qa_t."at" IS NOT NULL) THEN 1 END END)
FROM "qa"."windowed" AS qa_t;
SELECT
  CAST(COALESCE(SUM(qa_copies - 1), 0) AS Nullable(Int64)),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM "qa"."windowed" AS qa_t
      WHERE
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM (
  SELECT
    COUNT(*) AS qa_copies
  FROM "qa"."windowed" AS qa_t
  WHERE
    (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL)
    AND qa_t."id" IS NOT NULL
    AND qa_t."s" IS NOT NULL
  GROUP BY
    qa_t."id",
    qa_t."s"
  HAVING
    COUNT(*) > 1
) AS qa_s;
SELECT
  CAST(COALESCE(SUM(qa_copies - 1), 0) AS Nullable(Int64)),
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        1 AS qa_one
      FROM "qa"."windowed" AS qa_t
      WHERE
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM (
  SELECT
    COUNT(*) AS qa_copies
  FROM "qa"."windowed" AS qa_t
  WHERE
    (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL)
  GROUP BY
    qa_t."id",
    qa_t."s"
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
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM "qa"."windowed" AS qa_t
WHERE
  (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL)
  AND qa_t."id" IS NOT NULL
  AND NOT (
    qa_t."id" IN (
      SELECT
        qa_p."id"
      FROM "qa"."p" AS qa_p
      WHERE
        qa_p."id" IS NOT NULL
    )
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
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM "qa"."windowed" AS qa_t
WHERE
  (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL)
  AND qa_t."id" IS NOT NULL
  AND NOT (
    qa_t."id" IN (
      SELECT
        qa_p."k"
      FROM "qa"."p" AS qa_p
      WHERE
        qa_p."k" IS NOT NULL
    )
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
        (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL)
      LIMIT 1
    ) AS qa_r
  )
FROM "qa"."windowed" AS qa_t
WHERE
  (qa_t."at" >= CAST('2026-12-29 12:00:00' AS Nullable(DateTime64(6, 'UTC'))) OR qa_t."at" IS NULL)
  AND qa_t."id" IS NOT NULL
  AND NOT (
    qa_t."id" IN (
      SELECT
        qa_p."id"
      FROM "qa"."p" AS qa_p
      WHERE
        qa_p."id" IS NOT NULL AND ((qa_p."k" > 0))
    )
  );
SELECT 1 FROM "qa"."windowed" AS qa_t LIMIT 1;
